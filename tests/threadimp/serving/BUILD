load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "serving_test",
    srcs = [
        "elsewhere_test.cc",
        "fixture.h",
        "select_test.cc",
        "stream_test.cc",
    ],
    tags = ["tsan"],
    deps = [
        "//tests/threadimp/core:threads",
        "//threadimp",
    ],
)
