load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "offload",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = PACKAGE_COPTS,
    visibility = [
        "//threadimp:__pkg__",
        "//threadimp/cpp:__pkg__",
        "//threadimp/io:__pkg__",
    ],
    deps = [
        "//gthread/memory",
        "//threadimp/scheduler",
    ],
)
