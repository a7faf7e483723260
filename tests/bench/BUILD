load("//tools:rules.bzl", "gthread_library", "gthread_test")

gthread_library(
    name = "harness",
    srcs = ["harness.cc"],
    hdrs = ["harness.h"],
    visibility = ["//tests:__subpackages__"],
)

gthread_library(
    name = "server_process",
    srcs = ["server_process.cc"],
    hdrs = ["server_process.h"],
    visibility = ["//tests/bench:__subpackages__"],
)

gthread_test(
    name = "harness_test",
    srcs = ["harness_test.cc"],
    tags = ["once"],
    deps = [":harness"],
)
