load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "rex_producer",
    srcs = ["producer.c"],
    visibility = ["//tests/samples/rex_producer:__pkg__"],
    deps = ["//threadimp/personality/rex"],
)
