load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "empire_test",
    srcs = [
        "contract_test.cc",
        "program.h",
        "scheduling_test.cc",
    ],
    deps = [
        "//tests/threadimp/personality/common",
        "//threadimp",
        "//threadimp/personality/empire",
    ],
)
