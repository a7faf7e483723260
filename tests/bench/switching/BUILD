load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "switching",
    srcs = ["switching.cc"],
    deps = [
        "//tests/bench:harness",
        "//tests/bench/workloads:turns",
        "//threadimp",
    ],
)
