load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "analysis",
    srcs = glob(["*.cc"]),
    hdrs = ["analysis.h"],
    visibility = ["//porting/tal:__subpackages__"],
    deps = [
        "//porting/tal/source",
        "//porting/tal/tree",
    ],
)
