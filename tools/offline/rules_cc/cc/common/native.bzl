"""Bazel's own definitions, which a file cannot export under their own names."""

native_cc_common = cc_common  # buildifier: disable=native-cc-common
NativeCcInfo = CcInfo  # buildifier: disable=native-cc-info
