# buildifier: disable=native-sh-test
sh_test(
    name = "ordering_bug_test",
    srcs = ["ordering_bug_test.sh"],
    args = ["$(location //samples/ordering_bug)"],
    data = ["//samples/ordering_bug"],
    tags = ["once"],
)
