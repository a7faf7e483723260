load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "io",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = PACKAGE_COPTS,
    visibility = [
        "//threadimp:__pkg__",
        "//threadimp/cpp:__pkg__",
        "//threadimp/personality/common:__pkg__",
        "//threadimp/select:__pkg__",
    ],
    deps = [
        "//threadimp/offload",
        "//threadimp/poller",
        "//threadimp/scheduler",
    ],
)
