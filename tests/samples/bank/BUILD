load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "bank_test",
    srcs = ["bank_test.cc"],
    data = ["//samples/bank"],
)
