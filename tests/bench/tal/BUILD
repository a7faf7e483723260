load("//porting/tal:rules.bzl", "tal_library")
load("//tools:rules.bzl", "gthread_binary", "gthread_library")

[tal_library(
    name = variant,
    srcs = ["work.tal"],
    dialect = "tal" if variant == "old" else "ptal",
    toggles = [variant],
) for variant in [
    "untrapped",
    "trapped",
    "old",
]]

tal_library(
    name = "yielder",
    srcs = ["yielder.tal"],
)

gthread_library(
    name = "peer",
    srcs = ["work.c"],
    hdrs = ["work.h"],
    deps = ["//threadimp"],
)

# The benchmark finds it beside itself.
genrule(
    name = "program",
    srcs = ["//samples/stock:stock.tal"],
    outs = ["stock.tal"],
    cmd = "cp $< $@",
)

gthread_binary(
    name = "tal",
    srcs = ["tal.cc"],
    data = [
        ":program",
        "//porting/tal:prefix",
    ],
    deps = [
        ":old",
        ":peer",
        ":trapped",
        ":untrapped",
        ":yielder",
        "//porting/driver",
        "//tests/bench:harness",
        "//threadimp",
    ],
)
