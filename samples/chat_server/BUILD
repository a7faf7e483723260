load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "chat_server",
    srcs = ["chat_server.cc"],
    visibility = ["//tests/samples/servers:__pkg__"],
    deps = [
        "//samples/serving:common",
        "//threadimp",
    ],
)
