load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "driver_test",
    srcs = ["driver_test.cc"],
    tags = ["once"],
    deps = ["//porting/driver"],
)
