load("//tools:rules.bzl", "gthread_library")

# The attributes of server classes, which PATHCOM and the monitor both read.
gthread_library(
    name = "definition",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//porting/pathway:__subpackages__"],
    deps = [
        "//porting/commands",
        "//porting/guardian/processes",
        "//porting/pathway:protocol",
    ],
)
