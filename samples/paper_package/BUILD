load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "paper_package",
    srcs = [
        "main.c",
        "thread_package.c",
        "thread_package.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = ["//gthread"],
)
