load("//tools:rules.bzl", "gthread_library")

# The rows of porting/guardian/table/enscribe*.calls.
gthread_library(
    name = "calls",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//porting/enscribe:__pkg__"],
    deps = [
        "//porting/enscribe/client",
        "//porting/guardian:calls",
        "//porting/guardian/utilities:file_name",
    ],
)
