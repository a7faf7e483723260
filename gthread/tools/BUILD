load("//tools:rules.bzl", "gthread_library")

# The switch as AddressSanitizer and Valgrind must see it.
gthread_library(
    name = "tools",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//gthread:__pkg__",
        "//threadimp/debug:__pkg__",
        "//threadimp/scheduler:__pkg__",
        "//undertaker:__pkg__",
    ],
    deps = [
        "//gthread/arch",
        "//gthread/internal",
        "//gthread/memory",
    ],
)
