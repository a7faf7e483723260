load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "orders_test",
    srcs = ["orders_test.sh"],
    data = ["//samples/orders"],
    tags = ["once"],
)
