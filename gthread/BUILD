load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "gthread",
    hdrs = glob(["include/*.h"]),
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = [":unchecked"],
)

gthread_library(
    name = "headers",
    hdrs = glob(["include/*.h"]),
    strip_include_prefix = "include",
    visibility = [":__subpackages__"],
    deps = ["//gthread/arch:headers"],
)

# The primitives, with the inner interface that the package is built on.
gthread_library(
    name = "unchecked",
    srcs = glob(["*.cc"]) + [
        "segments.h",
        "//gthread/arch:switch",
    ],
    hdrs = ["unchecked.h"],
    visibility = [
        "//threadimp/scheduler:__pkg__",
        "//undertaker:__pkg__",
    ],
    deps = [
        ":headers",
        "//gthread/arch",
        "//gthread/internal",
        "//gthread/memory",
        "//gthread/tools",
    ],
)

alias(
    name = "internal",
    actual = ":unchecked",
    visibility = ["//porting:__subpackages__"],
)
