load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "debug",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = PACKAGE_COPTS,
    linkopts = [
        # libunwind also defines the functions that C++ exceptions use, and libgcc's must win.
        "-Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state",
        "-lunwind-generic",
        "-lunwind",
    ],
    visibility = [
        "//threadimp:__pkg__",
        "//threadimp/personality/common:__pkg__",
    ],
    deps = [
        "//gthread/arch",
        "//gthread/memory",
        "//gthread/tools",
        "//threadimp/poller",
        "//threadimp/scheduler",
        "//undertaker",
    ],
)
