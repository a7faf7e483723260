load("//tools:rules.bzl", "gthread_library")

exports_files(["prefix.bzl"])

# What the commands that stand in for a compiler share.
gthread_library(
    name = "driver",
    srcs = [
        "command.cc",
        "installation.cc",
        "subprocess.cc",
        ":version",
    ],
    hdrs = [
        "command.h",
        "installation.h",
        "subprocess.h",
    ],
    visibility = [
        "//porting:__subpackages__",
        "//tests:__subpackages__",
    ],
)

genrule(
    name = "version",
    srcs = ["//:MODULE.bazel"],
    outs = ["version.inc"],
    cmd = "sed -n 's/^ *version = \\(\".*\"\\),$$/\\1/p' $< > $@",
)
