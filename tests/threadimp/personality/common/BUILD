load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "common",
    testonly = True,
    srcs = [
        "model.cc",
        "scenario.cc",
    ],
    hdrs = [
        "model.h",
        "scenario.h",
    ],
    visibility = ["//tests/threadimp/personality:__subpackages__"],
    deps = [
        "//tests/support",
        "//threadimp",
    ],
)
