load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "turns",
    srcs = ["turns.cc"],
    hdrs = ["turns.h"],
    linkopts = [
        "-lboost_fiber",
        "-lboost_context",
        "-lst",
    ],
    visibility = ["//tests/bench:__subpackages__"],
    deps = [
        "//tests/bench:harness",
        "//threadimp",
    ],
)
