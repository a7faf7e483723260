load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "nonstop-fup",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//visibility:public"],
    deps = [
        "//porting/commands",
        "//porting/driver",
        "//porting/enscribe",
        "//porting/enscribe/client",
        "//porting/enscribe/protocol",
    ],
)
