load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "rex_producer_test",
    srcs = ["rex_producer_test.sh"],
    args = ["$(location //samples/rex_producer)"],
    data = ["//samples/rex_producer"],
)
