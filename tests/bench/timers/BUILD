load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "timers",
    srcs = ["timers.cc"],
    deps = [
        "//tests/bench:harness",
        "//threadimp",
    ],
)
