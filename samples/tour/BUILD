load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "tour",
    srcs = ["tour.cc"],
    visibility = ["//tests/samples/tour:__pkg__"],
    deps = ["//threadimp"],
)
