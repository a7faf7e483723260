load("//tools:rules.bzl", "gthread_library")

# From the typed tree to C++.
gthread_library(
    name = "emit",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["emit.h"],
    ),
    hdrs = ["emit.h"],
    visibility = ["//porting/tal:__subpackages__"],
    deps = [
        "//porting/tal/source",
        "//porting/tal/tree",
    ],
)
