load("@rules_shell//shell:sh_test.bzl", "sh_test")

# The harness. The tests are in the folders below, one for each kind of fault.

load("//tools:rules.bzl", "gthread_library")

exports_files(["expect_ok.sh"])

gthread_library(
    name = "check",
    testonly = True,
    hdrs = ["check.h"],
    visibility = ["//tests:__subpackages__"],
)

sh_test(
    name = "expect_ok_test",
    size = "small",
    srcs = ["expect_ok_test.sh"],
    data = ["expect_ok.sh"],
    tags = ["once"],
)
