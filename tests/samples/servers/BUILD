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
        "//samples/kv_server",
    ],
    tags = ["no-sanitizer"],
    deps = ["//threadimp"],
)

gthread_test(
    name = "kv_server_test",
    srcs = [
        "kv_server_test.cc",
        "running_server.h",
    ],
    data = ["//samples/kv_server"],
    deps = ["//threadimp"],
)

gthread_test(
    name = "https_test",
    srcs = [
        "https_test.cc",
        "running_server.h",
    ],
    # Beast and Asio take long to optimise.
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    data = ["//samples/http_server"],
    linkopts = [
        "-lssl",
        "-lcrypto",
    ],
    deps = ["//threadimp"],
)
