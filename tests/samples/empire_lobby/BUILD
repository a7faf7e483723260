# buildifier: disable=native-sh-test
sh_test(
    name = "empire_lobby_test",
    srcs = ["empire_lobby_test.sh"],
    args = ["$(location //samples/empire_lobby)"],
    data = ["//samples/empire_lobby"],
)
