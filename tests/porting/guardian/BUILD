load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "gthread_library", "gthread_test")

gthread_test(
    name = "guardian_test",
    srcs = [
        "devices_test.cc",
        "faults_test.cc",
        "memory_test.cc",
        "messages_test.cc",
        "old_calls_test.cc",
        "threads_test.cc",
    ],
    linkopts = ["-no-pie"],  # For the 32-bit model.
    deps = [
        ":nonstop_c",
        ":scenario",
        "//porting/guardian",
        "//porting/guardian:calls",
        "//porting/guardian:protocol",
    ],
)

gthread_library(
    name = "nonstop_c",
    testonly = True,
    srcs = ["nonstop_c.c"],
    copts = [
        "-std=c99",
        "-pedantic",
    ],
    deps = ["//porting/guardian"],
)

gthread_library(
    name = "scenario",
    testonly = True,
    srcs = ["scenario.cc"],
    hdrs = ["scenario.h"],
    visibility = [
        "//tests/porting:__subpackages__",
        "//tests/samples/stock:__pkg__",
    ],
    deps = [
        "//porting/guardian",
        "//tests/support",
    ],
)

sh_test(
    name = "index_test",
    size = "small",
    srcs = ["index_test.sh"],
    data = [
        "//:docs/nonstop/reference/guardian-calls.md",
        "//porting/guardian/table:index",
    ],
    tags = ["once"],
)
