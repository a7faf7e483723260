load("//tools:rules.bzl", "gthread_library")

# TAL's rules for expressions: types, conversions and constants.
gthread_library(
    name = "typing",
    srcs = glob(["*.cc"]) + ["folding.h"],
    hdrs = ["builder.h"],
    visibility = ["//porting/tal/parse:__pkg__"],
    deps = [
        "//porting/tal/kit",
        "//porting/tal/source",
        "//porting/tal/tree",
    ],
)
