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

# The command compiles this for each program. Here it gets the project's warnings and linters.
gthread_library(
    name = "startup",
    srcs = [
        "linking/interface.h",
        "linking/startup.c",
    ],
    copts = [
        "-fno-builtin",
        "-fno-inline",
    ],
)
