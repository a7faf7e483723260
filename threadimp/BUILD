load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "threadimp",
    visibility = ["//visibility:public"],
    deps = [
        ":headers",
        ":package",
        "//gthread",
    ],
)

gthread_library(
    name = "headers",
    hdrs = glob(["include/**"]),
    strip_include_prefix = "include",
    deps = ["//gthread"],
)

# The implementation, with the interface that personalities use.
gthread_library(
    name = "package",
    srcs = glob([
        "**/*.cc",
        "*/*.h",
    ], exclude = ["include/**"]),
    hdrs = [
        "io/signals.h",
        "personality.h",
    ],
    visibility = ["//threadimp/personality:__subpackages__"],
    deps = [
        ":headers",
        "//gthread:internal",
        "//undertaker",
    ],
)
