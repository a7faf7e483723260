load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "pathway",
    srcs = ["pathway.cc"],
    data = ["//porting/pathway/pathcom:nonstop-pathcom"],
    deps = [
        "//porting/driver",
        "//porting/pathway",
        "//tests/bench:harness",
        "//tests/bench:server_process",
    ],
)
