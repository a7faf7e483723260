load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "guardian",
    srcs = ["guardian.cc"],
    deps = [
        "//tests/bench:harness",
        "//threadimp/personality/guardian",
    ],
)
