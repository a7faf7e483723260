load("//porting/tal:rules.bzl", "tal_test")
load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "scenarios_test",
    srcs = [
        "files_test.cc",
        "parts.h",
        "transactions_test.cc",
    ],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        "//porting/enscribe",
        "//porting/enscribe/client",
        "//tests/porting/guardian:scenario",
    ],
)

tal_test(
    name = "tal_test",
    size = "small",
    srcs = ["scenarios.tal"],
    env = {"GUARDIAN_ROOT": "root"},
    deps = ["//porting/enscribe"],
)
