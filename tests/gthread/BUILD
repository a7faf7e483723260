load("//tools:rules.bzl", "gthread_binary", "gthread_library", "gthread_test")

exports_files([
    "arrangement.c",
    "arrangement.h",
])

gthread_library(
    name = "arrangement",
    testonly = True,
    srcs = ["arrangement.c"],
    hdrs = ["arrangement.h"],
    deps = ["//gthread"],
)

gthread_binary(
    name = "copy_lengths",
    testonly = True,
    srcs = ["copy_lengths.c"],
    deps = ["//gthread"],
)

gthread_test(
    name = "calls_test",
    srcs = [
        "calls_test.cc",
        "rig.h",
        "stacks_test.cc",
    ],
    # These measure real frames, and expect a fault to be the only line on stderr.
    tags = ["no-sanitizer"],
    deps = ["//gthread"],
)

gthread_test(
    name = "switching_test",
    srcs = [
        "rig.h",
        "stepping.h",
        "switching_test.cc",
    ],
    data = [":copy_lengths"],
    # libgcc comes first, or libunwind would take over C++ exceptions.
    linkopts = [
        "-lgcc_s",
        "-lunwind",
    ],
    # These step through the ordinary switch, and a sanitizer gets the watched one.
    tags = ["no-sanitizer"],
    deps = [
        ":arrangement",
        "//gthread",
    ],
)
