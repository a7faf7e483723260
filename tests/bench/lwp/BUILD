load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "lwp",
    srcs = ["lwp.cc"],
    linkopts = [
        "-lboost_fiber",
        "-lboost_context",
    ],
    local_defines = ["LWP_NO_PRAGMAS"],
    deps = [
        "//tests/bench:harness",
        "//threadimp",
        "//threadimp/personality/lwp",
    ],
)
