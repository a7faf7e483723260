load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "three_ways_test",
    srcs = ["three_ways_test.sh"],
    args = ["$(location //samples/three_ways)"],
    data = ["//samples/three_ways"],
)
