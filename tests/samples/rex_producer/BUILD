# buildifier: disable=native-sh-test
sh_test(
    name = "rex_producer_test",
    srcs = ["rex_producer_test.sh"],
    args = ["$(location //samples/rex_producer)"],
    data = ["//samples/rex_producer"],
)
