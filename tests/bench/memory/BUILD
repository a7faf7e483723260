load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "memory",
    srcs = ["memory.cc"],
    deps = [
        "//tests/bench:harness",
        "//tests/bench/workloads:turns",
        "//threadimp",
    ],
)
