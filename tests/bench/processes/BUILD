load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "processes",
    srcs = ["processes.cc"],
    deps = [
        "//porting/guardian",
        "//tests/bench:harness",
    ],
)
