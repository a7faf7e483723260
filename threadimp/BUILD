load("//tools:rules.bzl", "gthread_library")
load(":options.bzl", "PACKAGE_COPTS")

gthread_library(
    name = "threadimp",
    visibility = ["//visibility:public"],
    deps = [
        ":headers",
        ":package",
        "//gthread",
        # Only gathered here, so that the base library holds one copy for all personalities.
        "//threadimp/personality/common",
    ],
)

gthread_library(
    name = "headers",
    hdrs = glob(["include/**"]),
    strip_include_prefix = "include",
    visibility = ["//threadimp/scheduler:__pkg__"],
    deps = ["//gthread"],
)

# Thread_Module_Init, which wires the layers below it together.
gthread_library(
    name = "startup",
    srcs = ["startup.cc"],
    hdrs = ["startup.h"],
    copts = PACKAGE_COPTS,
    visibility = [
        "//threadimp/cores:__pkg__",
        "//threadimp/cpp:__pkg__",
        "//threadimp/personality/common:__pkg__",
    ],
    deps = [
        "//gthread/memory",
        "//threadimp/debug",
        "//threadimp/poller",
        "//threadimp/scheduler",
    ],
)

# Every layer with its inner headers, for what is built on the package.
gthread_library(
    name = "package",
    visibility = [
        "//porting:__subpackages__",
        "//tests:__subpackages__",
        "//threadimp/hooks:__pkg__",
        "//threadimp/personality:__subpackages__",
    ],
    deps = [
        ":startup",
        "//threadimp/cores",
        "//threadimp/cpp",
        "//threadimp/debug",
        "//threadimp/io",
        "//threadimp/offload",
        "//threadimp/poller",
        "//threadimp/scheduler",
        "//threadimp/select",
        "//threadimp/signals",
        "//threadimp/sync",
    ],
)
