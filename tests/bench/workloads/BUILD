load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "fibers",
    hdrs = ["fibers.h"],
    linkopts = [
        "-lboost_fiber",
        "-lboost_context",
    ],
    visibility = ["//tests/bench:__subpackages__"],
)

gthread_library(
    name = "turns",
    srcs = ["turns.cc"],
    hdrs = ["turns.h"],
    linkopts = ["-lst"],
    visibility = ["//tests/bench:__subpackages__"],
    deps = [
        ":fibers",
        "//tests/bench:harness",
        "//threadimp",
    ],
)
