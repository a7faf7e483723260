load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "rex_bm_test",
    srcs = ["rex_bm_test.sh"],
    args = ["$(location //samples/rex_bm)"],
    data = ["//samples/rex_bm"],
)
