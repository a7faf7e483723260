load("//tools:rules.bzl", "gthread_binary", "gthread_library")

gthread_binary(
    name = "http_server",
    srcs = ["main.cc"],
    linkopts = ["-lboost_program_options"],
    visibility = ["//tests/samples/servers:__pkg__"],
    deps = [
        ":server",
        "//threadimp",
    ],
)

gthread_library(
    name = "server",
    srcs = [
        "http.cc",
        "server.cc",
    ],
    hdrs = [
        "http.h",
        "server.h",
    ],
    visibility = [
        "//tests/bench/http:__pkg__",
        "//tests/samples/servers:__pkg__",
    ],
    deps = ["//threadimp"],
)
