load("//tools:rules.bzl", "gthread_library")

# From files to tokens: lines, directives, DEFINE expansion, and messages about them.
gthread_library(
    name = "source",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//porting/tal:__subpackages__"],
    deps = ["//gthread/arch:headers"],
)
