"""An offline stand-in for the file that Bazel would download."""

load(":native.bzl", "NativeCcInfo")

CcInfo = NativeCcInfo
