load("//tools:rules.bzl", "gthread_library")

# From tokens to the typed tree.
gthread_library(
    name = "parse",
    srcs = glob(["*.cc"]) + [
        "parser.h",
        "scopes.h",
    ],
    hdrs = ["parse.h"],
    visibility = ["//porting/tal:__subpackages__"],
    deps = [
        "//porting/tal/source",
        "//porting/tal/tree",
        "//porting/tal/typing",
    ],
)
