load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "cores_test",
    srcs = ["cores_test.cc"],
    tags = ["tsan"],
    deps = [
        "//tests/threadimp/core:threads",
        "//threadimp",
        "//threadimp:package",
    ],
)
