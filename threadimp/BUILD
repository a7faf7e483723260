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
    srcs = glob(
        [
            "**/*.cc",
            "*/*.h",
            "personality/common/*.h",
        ],
        exclude = ["include/**"],
    ),
    hdrs = [
        "scheduler/interface.h",
        "signals/catcher.h",
    ],
    copts = [
        # The hot paths are leaves and tail calls, where a frame is all overhead.
        "-fomit-frame-pointer",
        # Two links stored as one vector are slow to read back one at a time.
        "-fno-tree-slp-vectorize",
    ],
    linkopts = [
        # libunwind also defines the functions that C++ exceptions use, and libgcc's must win.
        "-Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state",
        "-lunwind-generic",
        "-lunwind",
    ],
    visibility = [
        "//porting:__subpackages__",
        "//tests/threadimp:__subpackages__",
        "//threadimp/personality:__subpackages__",
    ],
    deps = [
        ":headers",
        "//gthread:internal",
        "//undertaker",
    ],
)
