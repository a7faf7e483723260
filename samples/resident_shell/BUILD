load("//threadimp/personality/resident:resident.bzl", "resident_program")
load("//tools:rules.bzl", "gthread_binary")

resident_program(
    name = "echo",
    srcs = ["echo.c"],
)

resident_program(
    name = "sum",
    srcs = ["sum.c"],
)

gthread_binary(
    name = "resident_shell",
    srcs = ["shell.cc"],
    visibility = ["//tests/samples/resident:__pkg__"],
    deps = [
        ":echo",
        ":sum",
    ],
)
