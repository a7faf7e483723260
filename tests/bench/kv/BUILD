load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "kv",
    srcs = ["kv.cc"],
    data = ["//samples/kv_server"],
    deps = [
        "//tests/bench:harness",
        "//tests/bench:server_process",
        "//threadimp",
    ],
)
