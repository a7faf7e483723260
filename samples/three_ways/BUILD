load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "three_ways",
    srcs = [
        "main.c",
        "pipeline.h",
        "stackful.c",
        "stackless.c",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//threadimp",
        "//threadimp/personality/syncrun",
    ],
)
