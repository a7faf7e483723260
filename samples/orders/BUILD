load("@rules_shell//shell:sh_binary.bzl", "sh_binary")

# Builds the application with nonstop-tal and nonstop-cc, and runs it.
sh_binary(
    name = "orders",
    srcs = ["orders.sh"],
    data = glob(
        ["*.*"],
        exclude = ["orders.sh"],
    ) + [
        "//porting/cc:prefix",
        "//porting/enscribe/fup:nonstop-fup",
        "//porting/pathway/pathcom:nonstop-pathcom",
        "//porting/tal:prefix",
    ],
    visibility = ["//tests/samples/orders:__pkg__"],
)
