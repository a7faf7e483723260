load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "tal_test",
    srcs = ["tal_test.cc"],
    deps = ["//porting/tal/kit"],
)
