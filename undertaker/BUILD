load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "undertaker",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//threadimp:__pkg__"],
    deps = ["//gthread:internal"],
)
