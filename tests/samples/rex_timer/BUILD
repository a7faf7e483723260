load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "rex_timer_test",
    srcs = ["rex_timer_test.sh"],
    args = ["$(location //samples/rex_timer)"],
    data = ["//samples/rex_timer"],
)
