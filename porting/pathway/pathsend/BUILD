load("//tools:rules.bzl", "gthread_library")

# The requester's side.
gthread_library(
    name = "pathsend",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//porting/pathway:__pkg__"],
    deps = [
        "//porting/guardian:calls",
        "//porting/pathway:protocol",
    ],
)
