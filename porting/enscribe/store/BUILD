load("//tools:rules.bzl", "gthread_library")

# The only code that knows SQLite. Only the disk process links it.
gthread_library(
    name = "store",
    srcs = [
        "checked_pages.cc",
        "checked_pages.h",
        "store.cc",
    ],
    hdrs = ["store.h"],
    linkopts = ["-lsqlite3"],
    visibility = ["//porting/enscribe/disk_process:__pkg__"],
    deps = ["//porting/enscribe/protocol"],
)
