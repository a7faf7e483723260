load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "sync_test",
    srcs = ["sync_test.cc"],
    deps = [
        "//tests/threadimp/core:threads",
        "//threadimp",
        "//threadimp:package",
    ],
)
