load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "gthread",
    hdrs = glob(["include/*.h"]),
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = [":internal"],
)

gthread_library(
    name = "headers",
    hdrs = glob(["include/*.h"]),
    strip_include_prefix = "include",
)

# The implementation, with the headers that the layers above may use.
gthread_library(
    name = "internal",
    srcs = glob([
        "*.cc",
        "arch/x86_64/*.S",
        "arch/x86_64/*.cc",
        "internal/*.cc",
        "memory/*.cc",
        "tools/*.cc",
    ]),
    hdrs = glob([
        "arch/**/*.h",
        "internal/*.h",
        "memory/*.h",
        "tools/*.h",
        "unchecked.h",
    ]),
    linkopts = ["-pthread"],
    textual_hdrs = glob(["arch/**/*.inc"]),
    visibility = [
        "//porting:__subpackages__",
        "//threadimp:__subpackages__",
        "//undertaker:__pkg__",
    ],
    deps = [":headers"],
)
