load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "soak",
    srcs = [
        "failing_allocations.cc",
        "failing_allocations.h",
        "operations.cc",
        "operations.h",
        "soak.cc",
    ],
    deps = [
        "//tests/bench:harness",
        "//threadimp",
    ],
)
