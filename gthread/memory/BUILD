load("//tools:rules.bzl", "gthread_library")

# Pages from the kernel, and what memory checkers must be told of them.
gthread_library(
    name = "memory",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//gthread:__subpackages__",
        "//porting:__subpackages__",
        "//threadimp:__pkg__",
        "//threadimp/debug:__pkg__",
        "//threadimp/offload:__pkg__",
        "//threadimp/personality/lwp:__pkg__",
        "//threadimp/scheduler:__pkg__",
        "//undertaker:__pkg__",
    ],
    deps = ["//gthread/arch"],
)
