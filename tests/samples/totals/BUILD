load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "totals_test",
    srcs = ["totals_test.sh"],
    data = ["//samples/totals"],
    tags = ["once"],
)
