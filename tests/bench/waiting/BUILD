load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "waiting",
    srcs = ["waiting.cc"],
    linkopts = [
        "-lboost_fiber",
        "-lboost_context",
    ],
    deps = [
        "//tests/bench:harness",
        "//threadimp",
    ],
)
