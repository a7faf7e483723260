load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "undertaker",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//threadimp/debug:__pkg__",
        "//threadimp/scheduler:__pkg__",
    ],
    deps = [
        "//gthread:unchecked",
        "//gthread/arch",
        "//gthread/internal",
        "//gthread/memory",
        "//gthread/tools",
    ],
)
