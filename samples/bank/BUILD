load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "bank",
    srcs = [
        "authorizer.cc",
        "bank.h",
        "files.cc",
        "main.cc",
        "requester.cc",
        "server.cc",
    ],
    visibility = ["//tests/samples/bank:__pkg__"],
    deps = ["//porting/guardian"],
)
