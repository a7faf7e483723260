load("//tools:rules.bzl", "gthread_library")

# The disk file and the TFILE, and what else a process asks of the disk process.
gthread_library(
    name = "client",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//porting/enscribe:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":image",
        "//porting/enscribe/protocol",
        "//porting/guardian",
        "//porting/guardian:calls",
        "//porting/guardian/utilities:file_name",
    ],
)

# The disk process's program, as data. So it goes wherever a client goes, and needs no finding.
gthread_library(
    name = "image",
    srcs = ["image.c"],
)

genrule(
    name = "embed",
    srcs = ["//porting/enscribe/disk_process:nonstop-disk"],
    outs = ["image.c"],
    cmd = "python3 $(location embed.py) enscribe_disk_process $< >$@",
    tools = ["embed.py"],
)
