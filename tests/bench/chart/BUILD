load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "chart",
    srcs = ["chart.cc"],
    deps = [
        "//tests/bench:harness",
        "//tests/bench/workloads:turns",
    ],
)
