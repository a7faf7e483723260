load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "chat_server",
    srcs = ["chat_server.cc"],
    linkopts = ["-lboost_program_options"],
    visibility = ["//tests/samples/servers:__pkg__"],
    deps = ["//threadimp"],
)
