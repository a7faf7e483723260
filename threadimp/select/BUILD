load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "select",
    srcs = glob(["*.cc"]),
    copts = PACKAGE_COPTS,
    visibility = ["//threadimp:__pkg__"],
    deps = [
        "//threadimp/cores",
        "//threadimp/io",
        "//threadimp/scheduler",
        "//threadimp/signals",
        "//threadimp/sync",
    ],
)
