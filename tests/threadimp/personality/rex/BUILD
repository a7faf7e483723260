load("//tools:rules.bzl", "gthread_binary", "gthread_test")

gthread_binary(
    name = "old_client",
    testonly = True,
    srcs = ["old_client.c"],
    # The dialect of the original's clients.
    copts = [
        "-std=gnu89",
        "-w",
        "-Wno-incompatible-pointer-types",
    ],
    deps = ["//threadimp/personality/rex"],
)

gthread_test(
    name = "rex_test",
    srcs = [
        "contract_test.cc",
        "program.h",
        "scheduling_test.cc",
    ],
    data = [":old_client"],
    deps = [
        "//tests/threadimp/personality/common",
        "//threadimp",
        "//threadimp/personality/rex",
    ],
)
