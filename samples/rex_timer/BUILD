load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "rex_timer",
    srcs = ["timer.c"],
    visibility = ["//tests/samples/rex_timer:__pkg__"],
    deps = ["//threadimp/personality/rex"],
)
