load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

# Readiness, and the library's own system calls. It does not link the scheduler.
gthread_library(
    name = "poller",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = PACKAGE_COPTS,
    visibility = [
        "//porting:__subpackages__",
        "//tests/threadimp/io:__pkg__",
        "//threadimp:__pkg__",
        "//threadimp/cores:__pkg__",
        "//threadimp/debug:__pkg__",
        "//threadimp/io:__pkg__",
        "//threadimp/personality/common:__pkg__",
    ],
    deps = [
        "//gthread/internal",
        "//threadimp/scheduler:waiters",
    ],
)
