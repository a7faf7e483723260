load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "kv_server",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = [
        "//tests/bench/kv:__pkg__",
        "//tests/samples/servers:__pkg__",
    ],
    deps = [
        "//samples/serving:common",
        "//threadimp",
    ],
)
