load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "stock_test",
    srcs = ["stock_test.cc"],
    data = [
        "//samples/stock:hand_port",
        "//samples/stock:server",
    ],
    deps = [
        "//porting/guardian",
        "//tests/porting/guardian:scenario",
    ],
)

sh_test(
    name = "demonstration_test",
    srcs = ["demonstration_test.sh"],
    data = ["//samples/stock"],
)
