# buildifier: disable=native-sh-test
sh_test(
    name = "message_ports_test",
    srcs = ["message_ports_test.sh"],
    args = ["$(location //samples/message_ports)"],
    data = ["//samples/message_ports"],
)
