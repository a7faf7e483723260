load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "waiting",
    srcs = ["waiting.cc"],
    deps = [
        "//tests/bench:harness",
        "//tests/bench:server_process",
        "//tests/bench/workloads:fibers",
        "//threadimp",
    ],
)
