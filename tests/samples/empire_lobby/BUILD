load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "empire_lobby_test",
    srcs = ["empire_lobby_test.sh"],
    args = ["$(location //samples/empire_lobby)"],
    data = ["//samples/empire_lobby"],
)
