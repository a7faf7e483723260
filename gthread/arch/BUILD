load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "arch",
    srcs = [
        "x86_64/calls.S",
        "x86_64/cpu.cc",
    ],
    hdrs = glob(["**/*.h"]),
    linkopts = ["-pthread"],
    textual_hdrs = glob(["**/*.inc"]),
    visibility = [
        "//gthread:__subpackages__",
        "//threadimp/debug:__pkg__",
        "//threadimp/scheduler:__pkg__",
        "//undertaker:__pkg__",
    ],
    deps = [
        "//gthread:headers",
        "//gthread/internal",
    ],
)

# A source and not part of the library, because it calls back into the primitives that take it.
filegroup(
    name = "switch",
    srcs = ["x86_64/switch.S"],
    visibility = ["//gthread:__pkg__"],
)
