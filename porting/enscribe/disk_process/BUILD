load("//tools:rules.bzl", "gthread_binary")

# The client library holds a copy of this program, and starts it.
gthread_binary(
    name = "nonstop-disk",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//porting/enscribe/client:__pkg__"],
    deps = [
        "//porting/enscribe/protocol",
        "//porting/enscribe/store",
        "//porting/guardian",
        "//porting/guardian:calls",
    ],
)
