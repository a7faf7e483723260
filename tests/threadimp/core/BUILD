load("//tools:rules.bzl", "gthread_library", "gthread_test")

gthread_library(
    name = "threads",
    testonly = True,
    hdrs = ["threads.h"],
    visibility = ["//tests/threadimp:__subpackages__"],
    deps = [
        "//tests/support",
        "//threadimp",
    ],
)

gthread_library(
    name = "c_client",
    testonly = True,
    srcs = ["c_client.c"],
    deps = ["//threadimp"],
)

gthread_test(
    name = "threads_test",
    srcs = [
        "scheduling_test.cc",
        "time_test.cc",
    ],
    tags = ["valgrind"],
    deps = [
        ":c_client",
        ":threads",
    ],
)

gthread_test(
    name = "frames_test",
    srcs = ["frames_test.cc"],
    linkopts = [
        "-lgcc_s",
        "-lunwind",
    ],
    deps = [":threads"],
)

gthread_test(
    name = "lanes_test",
    srcs = ["lanes_test.cc"],
    deps = [":threads"],
)

gthread_test(
    name = "misuse_test",
    srcs = ["misuse_test.cc"],
    tags = ["valgrind"],
    deps = [":threads"],
)

gthread_test(
    name = "memory_test",
    srcs = ["memory_test.cc"],
    tags = ["no-sanitizer"],
    deps = [":threads"],
)
