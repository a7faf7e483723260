load("//tools:rules.bzl", "gthread_library")

exports_files(["linking/nonstop-gthread-resident"])

gthread_library(
    name = "resident",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + ["linking/interface.h"],
    hdrs = ["include/resident.h"],
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = [
        "//threadimp",
        "//threadimp:package",
    ],
)

# What resident.bzl runs.
filegroup(
    name = "linking",
    srcs = glob(["linking/*"]),
    visibility = ["//visibility:public"],
)

# The command compiles these for each program. Here they get the project's warnings and linters.
gthread_library(
    name = "startup",
    srcs = glob([
        "linking/*.c",
        "linking/*.h",
    ]),
    copts = [
        "-D_GNU_SOURCE",
        "-U_FORTIFY_SOURCE",
        "-fno-builtin",
        "-fno-inline",
    ],
)
