load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "commands_test",
    srcs = ["commands_test.cc"],
    deps = ["//porting/commands"],
)
