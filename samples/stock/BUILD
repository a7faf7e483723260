load("@rules_shell//shell:sh_binary.bzl", "sh_binary")
load("//porting/tal:rules.bzl", "tal_binary")
load("//tools:rules.bzl", "gthread_binary")

package(default_visibility = ["//tests/samples/stock:__pkg__"])

exports_files(["stock.tal"])

# Starts the server, and has the requester use it.
sh_binary(
    name = "stock",
    srcs = ["stock.sh"],
    data = [
        ":requester",
        ":server",
    ],
)

tal_binary(
    name = "server",
    srcs = ["stock.tal"],
)

tal_binary(
    name = "requester",
    srcs = ["requester.tal"],
)

# The same server, ported by hand with the TAL kit.
gthread_binary(
    name = "hand_port",
    srcs = ["stock.cc"],
    linkopts = ["-no-pie"],  # It keeps addresses in 32 bits.
    deps = ["//porting/guardian"],
)
