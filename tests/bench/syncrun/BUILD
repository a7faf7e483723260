load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "syncrun",
    srcs = ["syncrun.cc"],
    deps = [
        "//tests/bench:harness",
        "//threadimp/personality/syncrun",
    ],
)
