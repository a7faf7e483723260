load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "rex",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    hdrs = ["include/lwp.h"],
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = [
        "//threadimp",
        "//threadimp:package",
    ],
)
