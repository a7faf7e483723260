load("//tools:rules.bzl", "gthread_library")

# The TAL kit: headers only. It needs neither threads nor the Guardian calls.
gthread_library(
    name = "kit",
    hdrs = glob(["include/tal/*.h"]),
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = ["//gthread/arch:headers"],
)
