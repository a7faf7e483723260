load("//tools:rules.bzl", "gthread_library")

# PATHMON and the link manager.
gthread_library(
    name = "monitor",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//porting/pathway/pathcom:__pkg__"],
    deps = [
        "//porting/commands",
        "//porting/guardian",
        "//porting/guardian/processes",
        "//porting/pathway:protocol",
        "//porting/pathway/definition",
    ],
)
