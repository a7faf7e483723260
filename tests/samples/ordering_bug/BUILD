load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "ordering_bug_test",
    srcs = ["ordering_bug_test.sh"],
    args = ["$(location //samples/ordering_bug)"],
    data = ["//samples/ordering_bug"],
    tags = ["once"],
)
