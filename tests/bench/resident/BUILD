load("//threadimp/personality/resident:resident.bzl", "resident_program")
load("//tools:rules.bzl", "gthread_binary")

resident_program(
    name = "program",
    srcs = ["program.c"],
)

gthread_binary(
    name = "process",
    srcs = ["program.c"],
    linkopts = ["-static"],
)

gthread_binary(
    name = "resident",
    srcs = ["resident.cc"],
    data = [":process"],
    deps = [
        ":program",
        "//tests/bench:harness",
    ],
)
