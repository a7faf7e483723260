load("//threadimp/personality/resident:resident.bzl", "resident_program")
load("//tools:rules.bzl", "gthread_binary")

resident_program(
    name = "flag",
    srcs = ["flag.c"],
)

gthread_binary(
    name = "resident_passes",
    srcs = ["host.c"],
    visibility = ["//tests/samples/resident:__pkg__"],
    deps = [":flag"],
)
