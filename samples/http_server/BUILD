load("//tools:rules.bzl", "gthread_binary", "gthread_library")

gthread_binary(
    name = "http_server",
    srcs = ["main.cc"],
    linkopts = ["-lboost_program_options"],
    visibility = ["//tests/samples/servers:__pkg__"],
    deps = [
        ":server",
        "//samples/serving:common",
        "//threadimp",
    ],
)

gthread_library(
    name = "server",
    srcs = [
        "http.cc",
        "server.cc",
        "tls.cc",
    ],
    hdrs = [
        "http.h",
        "server.h",
        "tls.h",
    ],
    linkopts = [
        "-lssl",
        "-lcrypto",
    ],
    visibility = [
        "//tests/bench/http:__pkg__",
        "//tests/samples/servers:__pkg__",
    ],
    deps = ["//threadimp"],
)
