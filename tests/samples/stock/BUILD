load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "stock_test",
    srcs = ["stock_test.cc"],
    data = ["//samples/stock"],
    deps = [
        "//porting/guardian",
        "//tests/porting/guardian:scenario",
    ],
)
