load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "rex_bm",
    srcs = ["bm.c"],
    visibility = ["//tests/samples/rex_bm:__pkg__"],
    deps = ["//threadimp/personality/rex"],
)
