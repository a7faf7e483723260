load("//tools:rules.bzl", "gthread_library")

# Each CPU's C++ is compiled for all of them, and is empty for the others. Its assembly is included.
gthread_library(
    name = "arch",
    srcs = glob(["*/cpu.cc"]) + [
        "calls.S",
        "offsets.cc",
    ],
    hdrs = glob(
        ["**/*.h"],
        exclude = ["include/*"],
    ),
    linkopts = ["-pthread"],
    textual_hdrs = glob([
        "*/*.S",
        "*/*.inc",
    ]),
    visibility = [
        "//gthread:__subpackages__",
        "//threadimp/debug:__pkg__",
        "//threadimp/scheduler:__pkg__",
        "//undertaker:__pkg__",
    ],
    deps = [
        ":headers",
        "//gthread:headers",
        "//gthread/internal",
    ],
)

gthread_library(
    name = "headers",
    hdrs = ["include/gthread_cpu.h"],
    strip_include_prefix = "include",
    visibility = [
        "//gthread:__subpackages__",
        "//porting/tal:__subpackages__",
    ],
)

# A source and not part of the library, because it calls back into the primitives that take it.
filegroup(
    name = "switch",
    srcs = ["switch.S"],
    visibility = ["//gthread:__pkg__"],
)

filegroup(
    name = "fork_layouts",
    srcs = glob(["*/fork.cc"]),
    visibility = ["//gthread/arch/fork:__pkg__"],
)
