load("//tools:rules.bzl", "gthread_test")

exports_files(["fixture.h"])

gthread_test(
    name = "io_test",
    srcs = [
        "fixture.h",
        "io_test.cc",
        "poller_test.cc",
    ],
    deps = ["//threadimp"],
)

gthread_test(
    name = "outside_test",
    srcs = [
        "cpp_test.cc",
        "fixture.h",
        "layers_test.cc",
        "outside_test.cc",
    ],
    tags = ["tsan"],
    deps = [
        "//threadimp",
        "//threadimp:package",
    ],
)
