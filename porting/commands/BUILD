load("//tools:rules.bzl", "gthread_library")

# What FUP and PATHCOM share: reading commands, and printing tables.
gthread_library(
    name = "commands",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//porting:__subpackages__",
        "//tests/porting/commands:__pkg__",
    ],
    deps = [
        "//porting/guardian:calls",
        "//porting/guardian/utilities:file_name",
    ],
)
