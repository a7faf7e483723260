load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "cores",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = PACKAGE_COPTS,
    visibility = [
        "//threadimp:__pkg__",
        "//threadimp/cpp:__pkg__",
        "//threadimp/select:__pkg__",
    ],
    deps = [
        "//threadimp:startup",
        "//threadimp/poller",
        "//threadimp/scheduler",
        "//threadimp/sync",
    ],
)
