load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "enscribe",
    srcs = ["enscribe.cc"],
    linkopts = ["-lsqlite3"],
    deps = [
        "//porting/enscribe",
        "//porting/enscribe/client",
        "//tests/bench:harness",
        "//tests/bench:server_process",
    ],
)
