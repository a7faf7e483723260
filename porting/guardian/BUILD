load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "guardian",
    visibility = ["//visibility:public"],
    deps = [
        ":calls",
        ":headers",
        "//porting/tal/kit",
        "//threadimp",
    ],
)

gthread_library(
    name = "headers",
    hdrs = glob(["include/**"]),
    strip_include_prefix = "include",
)

gthread_library(
    name = "calls",
    srcs = glob([
        "calls/*",
        "messaging/*",
        "*.cc",
        "*.h",
    ]),
    deps = [
        ":headers",
        ":protocol",
        "//gthread:internal",
        "//threadimp:package",
    ],
)

# What crosses a socket. The tests fuzz it, and speak it to a server.
gthread_library(
    name = "protocol",
    srcs = glob(["protocol/*.cc"]),
    hdrs = glob(["protocol/*.h"]),
    visibility = ["//tests/porting/guardian:__pkg__"],
)
