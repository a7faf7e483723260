load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "creating",
    srcs = ["creating.cc"],
    linkopts = ["-lst"],
    deps = [
        "//tests/bench:harness",
        "//tests/bench/workloads:fibers",
        "//threadimp",
    ],
)
