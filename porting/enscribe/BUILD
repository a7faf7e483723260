load("//tools:rules.bzl", "gthread_library")

# A program may use disk files by Guardian's calls alone, so nothing else would keep this linked.
gthread_library(
    name = "enscribe",
    srcs = ["kinds.cc"],
    visibility = ["//visibility:public"],
    deps = [
        "//porting/enscribe/calls",
        "//porting/enscribe/client",
        "//porting/guardian",
    ],
    alwayslink = True,
)
