load("//tools:rules.bzl", "gthread_library")

# Fault reports, and the private part of a control block.
gthread_library(
    name = "internal",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//gthread:__subpackages__",
        "//threadimp/poller:__pkg__",
        "//threadimp/scheduler:__pkg__",
        "//undertaker:__pkg__",
    ],
    deps = ["//gthread:headers"],
)
