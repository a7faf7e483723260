load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "message_ports_test",
    srcs = ["message_ports_test.sh"],
    args = ["$(location //samples/message_ports)"],
    data = ["//samples/message_ports"],
)
