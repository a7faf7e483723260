load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "support",
    testonly = True,
    srcs = [
        "child.cc",
        "emulation.cc",
        "emulation.h",
        "main.cc",
    ],
    hdrs = ["child.h"],
    defines = ["BOOST_TEST_DYN_LINK"],
    linkopts = [
        "-lboost_unit_test_framework",
        "-pthread",
    ],
    visibility = ["//tests:__subpackages__"],
)
