# buildifier: disable=native-sh-test
sh_test(
    name = "three_ways_test",
    srcs = ["three_ways_test.sh"],
    args = ["$(location //samples/three_ways)"],
    data = ["//samples/three_ways"],
)
