load("//tools:rules.bzl", "gthread_binary")

# It is the monitor too, so there is one program to install.
gthread_binary(
    name = "nonstop-pathcom",
    srcs = [
        "connection.cc",
        "connection.h",
        "main.cc",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//porting/commands",
        "//porting/driver",
        "//porting/pathway/definition",
        "//porting/pathway/monitor",
    ],
)
