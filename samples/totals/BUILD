load("@rules_shell//shell:sh_binary.bzl", "sh_binary")
load("//porting/tal:rules.bzl", "tal_binary")

# Builds server.c with nonstop-cc, runs it, and uses it.
sh_binary(
    name = "totals",
    srcs = ["totals.sh"],
    data = [
        "server.c",
        ":helper",
        "//porting/cc:prefix",
    ],
    visibility = ["//tests/samples/totals:__pkg__"],
)

tal_binary(
    name = "helper",
    srcs = ["helper.tal"],
)
