"""An offline stand-in for the file that Bazel would download."""

load(":native.bzl", "native_cc_common")

cc_common = native_cc_common
