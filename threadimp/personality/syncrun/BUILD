load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "syncrun",
    srcs = [
        "bridge.cc",
        "instance.cc",
        "instance.h",
        "lifetime.cc",
        "main_context.cc",
        "packed_queue.h",
        "pages.cc",
        "pages.h",
        "pass.cc",
        "self_test.cc",
        "waiter_pool.cc",
        "waiter_pool.h",
        "waiting.cc",
        "waiting.h",
    ],
    hdrs = glob(["include/**/*.h"]),
    linkopts = ["-pthread"],
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = [
        "//threadimp",
        "//threadimp:package",
    ],
)
