load("//threadimp:options.bzl", "PACKAGE_COPTS")
load("//tools:rules.bzl", "gthread_library")

WAITER_SOURCES = [
    "clock.cc",
    "timer_heap.cc",
]

WAITER_HEADERS = [
    "clock.h",
    "event_source.h",
    "thread.h",
    "timer_heap.h",
]

# Records, wait queues, timers and the clock: what works without a scheduler.
gthread_library(
    name = "waiters",
    srcs = WAITER_SOURCES,
    hdrs = WAITER_HEADERS,
    copts = PACKAGE_COPTS,
    visibility = ["//threadimp/poller:__pkg__"],
    deps = [
        "//gthread/memory",
        "//threadimp:headers",
    ],
)

gthread_library(
    name = "scheduler",
    srcs = glob(
        ["*.cc"],
        exclude = WAITER_SOURCES,
    ),
    hdrs = glob(
        ["*.h"],
        exclude = WAITER_HEADERS,
    ),
    copts = PACKAGE_COPTS,
    visibility = [
        "//threadimp:__pkg__",
        "//threadimp/cores:__pkg__",
        "//threadimp/cpp:__pkg__",
        "//threadimp/debug:__pkg__",
        "//threadimp/io:__pkg__",
        "//threadimp/offload:__pkg__",
        "//threadimp/personality/common:__pkg__",
        "//threadimp/select:__pkg__",
        "//threadimp/signals:__pkg__",
        "//threadimp/sync:__pkg__",
    ],
    deps = [
        ":waiters",
        "//gthread:unchecked",
        "//gthread/arch",
        "//gthread/internal",
        "//gthread/memory",
        "//gthread/tools",
        "//undertaker",
    ],
)
