load("//tools:rules.bzl", "gthread_binary")

# In a suite of your own this is a cc_test. Here one of its cases is meant to fail.
gthread_binary(
    name = "ordering_bug",
    srcs = ["ordering_bug.cc"],
    linkopts = ["-lboost_unit_test_framework"],
    visibility = ["//tests/samples/ordering_bug:__pkg__"],
    deps = ["//threadimp/testing"],
)
