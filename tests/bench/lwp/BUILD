load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "lwp",
    srcs = ["lwp.cc"],
    local_defines = ["LWP_NO_PRAGMAS"],
    deps = [
        "//tests/bench:harness",
        "//tests/bench/workloads:fibers",
        "//threadimp",
        "//threadimp/personality/lwp",
    ],
)
