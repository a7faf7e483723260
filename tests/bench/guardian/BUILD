load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "guardian",
    srcs = ["guardian.cc"],
    deps = [
        "//porting/guardian",
        "//tests/bench:harness",
        "//tests/bench:server_process",
    ],
)
