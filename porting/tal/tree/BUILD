load("//tools:rules.bzl", "gthread_library")

# The plain data between the passes, and the layout of structures.
gthread_library(
    name = "tree",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//porting/tal:__subpackages__"],
    deps = ["//porting/tal/source"],
)
