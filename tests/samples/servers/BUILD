load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "servers_test",
    srcs = [
        "chat_server_test.cc",
        "http_server_test.cc",
        "running_server.h",
    ],
    data = [
        "//samples/chat_server",
        "//samples/http_server",
    ],
    deps = [
        "//samples/http_server:server",
        "//threadimp",
    ],
)

gthread_test(
    name = "memory_test",
    srcs = [
        "memory_test.cc",
        "running_server.h",
    ],
    data = [
        "//samples/chat_server",
        "//samples/http_server",
    ],
    tags = ["no-sanitizer"],
    deps = ["//threadimp"],
)
