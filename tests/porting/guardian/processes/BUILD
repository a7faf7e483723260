load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//porting/tal:rules.bzl", "tal_binary")
load("//tools:rules.bzl", "gthread_binary")

# It is its own child, so it has its own main.
gthread_binary(
    name = "calls",
    testonly = True,
    srcs = ["calls.c"],
    deps = ["//porting/guardian"],
)

sh_test(
    name = "calls_test",
    srcs = ["calls_test.sh"],
    data = [":calls"],
)

tal_binary(
    name = "initializer",
    testonly = True,
    srcs = ["initializer.tal"],
    dialect = "tal",
)

tal_binary(
    name = "by_hand",
    testonly = True,
    srcs = ["by_hand.tal"],
)

sh_test(
    name = "run_test",
    srcs = ["run_test.sh"],
    data = [
        "show.c",
        ":by_hand",
        ":calls",
        ":initializer",
        "//porting/cc:prefix",
    ],
    tags = ["once"],
)
