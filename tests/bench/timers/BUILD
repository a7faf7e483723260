load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "timers",
    srcs = ["timers.cc"],
    linkopts = ["-lst"],
    deps = [
        "//tests/bench:harness",
        "//threadimp",
    ],
)
