load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "hooks",
    srcs = ["hooks.cc"],
    deps = [
        "//tests/bench:harness",
        "//threadimp",
        "//threadimp/hooks",
    ],
)
