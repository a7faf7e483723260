load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "rex",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    hdrs = ["include/lwp.h"],
    # The hook and the yield are leaves and tail calls, where a frame is all overhead.
    copts = ["-fomit-frame-pointer"],
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = [
        "//threadimp",
        "//threadimp:package",
        "//threadimp/personality/common",
    ],
)
