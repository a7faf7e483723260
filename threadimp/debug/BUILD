load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "debug",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = PACKAGE_COPTS,
    visibility = [
        "//threadimp:__pkg__",
        "//threadimp/personality/common:__pkg__",
    ],
    deps = [
        "//gthread/arch",
        "//gthread/memory",
        "//gthread/tools",
        "//gthread/unwinder",
        "//threadimp/poller",
        "//threadimp/scheduler",
        "//undertaker",
    ],
)
