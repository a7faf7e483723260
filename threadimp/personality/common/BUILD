load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

# What several personalities share. It is installed as part of the base library.
gthread_library(
    name = "common",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = PACKAGE_COPTS,
    visibility = [
        "//threadimp:__pkg__",
        "//threadimp/personality/empire:__pkg__",
        "//threadimp/personality/lwp:__pkg__",
        "//threadimp/personality/rex:__pkg__",
    ],
    deps = [
        "//threadimp:startup",
        "//threadimp/debug",
        "//threadimp/io",
        "//threadimp/poller",
        "//threadimp/scheduler",
    ],
)
