load("//tools:rules.bzl", "gthread_library", "gthread_test")

gthread_library(
    name = "c_clients",
    testonly = True,
    srcs = [
        "actor.c",
        "macro_forms.c",
    ],
    hdrs = [
        "actor.h",
        "macro_forms.h",
    ],
    copts = ["-std=gnu11"],
    deps = ["//threadimp/personality/syncrun"],
)

gthread_test(
    name = "syncrun_test",
    srcs = [
        "allocations.cc",
        "allocations.h",
        "bridge_test.cc",
        "contract_test.cc",
        "model.h",
        "play.h",
        "program_test.cc",
    ],
    deps = [
        ":c_clients",
        "//threadimp/personality/syncrun",
    ],
)
