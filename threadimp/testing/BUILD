load("//tools:rules.bzl", "gthread_library")

# The Boost.Test fixture. It is all in its header, so that a suite may link Boost in any way.
gthread_library(
    name = "testing",
    hdrs = ["include/threadimp/testing.hpp"],
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = ["//threadimp"],
)
