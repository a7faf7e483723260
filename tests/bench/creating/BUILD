load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "creating",
    srcs = ["creating.cc"],
    deps = [
        "//tests/bench:harness",
        "//tests/bench/workloads:turns",
        "//threadimp",
    ],
)
