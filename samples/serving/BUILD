load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "common",
    srcs = ["serving.cc"],
    hdrs = ["serving.h"],
    linkopts = ["-lboost_program_options"],
    visibility = ["//samples:__subpackages__"],
    deps = ["//threadimp"],
)
