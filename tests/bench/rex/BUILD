load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "rex",
    srcs = ["rex.cc"],
    linkopts = ["-lst"],
    deps = [
        "//tests/bench:harness",
        "//threadimp",
        "//threadimp/personality/empire",
        "//threadimp/personality/rex",
    ],
)
