load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//porting/tal:rules.bzl", "tal_binary")
load("//tools:rules.bzl", "gthread_binary", "gthread_library", "gthread_test")

gthread_binary(
    name = "server",
    testonly = True,
    srcs = ["server.c"],
    deps = ["//porting/guardian"],
)

gthread_library(
    name = "rig",
    testonly = True,
    srcs = ["rig.cc"],
    hdrs = ["rig.h"],
    data = [
        ":server",
        "//porting/pathway/pathcom:nonstop-pathcom",
    ],
    deps = [
        "//porting/pathway",
        "//tests/porting/guardian:scenario",
    ],
)

gthread_test(
    name = "pathway_test",
    srcs = ["pathway_test.cc"],
    copts = ["-O0"],
    deps = [":rig"],
)

# Apart, so that the other shows Pathway to need no Enscribe.
gthread_test(
    name = "transactions_test",
    srcs = ["transactions_test.cc"],
    copts = ["-O0"],
    deps = [
        ":rig",
        "//porting/enscribe",
    ],
)

tal_binary(
    name = "from_tal",
    testonly = True,
    srcs = ["from_tal.tal"],
    deps = ["//porting/pathway"],
)

sh_test(
    name = "pathcom_test",
    srcs = ["pathcom_test.sh"],
    data = [
        ":from_tal",
        "//porting/pathway/pathcom:nonstop-pathcom",
    ],
)
