load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "cpp_test",
    srcs = ["cpp_test.cc"],
    deps = [
        "//tests/threadimp/core:threads",
        "//threadimp",
    ],
)
