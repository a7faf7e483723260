load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "stock",
    srcs = ["stock.cc"],
    linkopts = ["-no-pie"],  # It keeps addresses in 32 bits.
    visibility = ["//tests/samples/stock:__pkg__"],
    deps = ["//porting/guardian"],
)
