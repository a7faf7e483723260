load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "empire_lobby",
    srcs = ["lobby.c"],
    visibility = ["//tests/samples/empire_lobby:__pkg__"],
    deps = ["//threadimp/personality/empire"],
)
