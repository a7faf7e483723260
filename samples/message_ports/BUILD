load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "message_ports",
    srcs = ["message_ports.c"],
    visibility = ["//tests/samples/message_ports:__pkg__"],
    deps = ["//threadimp/personality/lwp"],
)
