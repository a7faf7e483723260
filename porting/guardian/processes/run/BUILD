load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "nonstop-run",
    srcs = [
        "main.cc",
        "options.cc",
        "options.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//porting/driver",
        "//porting/guardian",
        "//porting/guardian/processes",
    ],
)
