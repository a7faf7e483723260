load("//tools:rules.bzl", "gthread_library")

# What the disk process and its clients say to each other.
gthread_library(
    name = "protocol",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//porting/enscribe:__subpackages__"],
    deps = ["//porting/guardian:protocol"],
)
