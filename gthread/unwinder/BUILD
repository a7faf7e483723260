load("//tools:rules.bzl", "gthread_library")

# Only a header, so that each shared library that unwinds has it without a private symbol.
gthread_library(
    name = "unwinder",
    hdrs = ["unwinder.h"],
    linkopts = [
        # libunwind also defines the functions that C++ exceptions use, and libgcc's must win.
        "-Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state",
        "-lunwind-generic",
        "-lunwind",
    ],
    visibility = [
        "//threadimp/debug:__pkg__",
        "//threadimp/personality/lwp:__pkg__",
    ],
    deps = ["//gthread/arch"],
)
