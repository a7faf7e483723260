load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "cpp",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = PACKAGE_COPTS,
    visibility = ["//threadimp:__pkg__"],
    deps = [
        "//threadimp:startup",
        "//threadimp/cores",
        "//threadimp/io",
        "//threadimp/offload",
        "//threadimp/scheduler",
        "//threadimp/sync",
    ],
)
