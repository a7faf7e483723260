load("//tools:rules.bzl", "gthread_library")

# Creating, describing and stopping processes, and the startup sequence.
gthread_library(
    name = "processes",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//porting:__subpackages__",
        "//tests/porting/guardian/processes:__pkg__",
    ],
    deps = [
        "//gthread:internal",
        "//porting/guardian:calls",
        "//porting/guardian/utilities:file_name",
    ],
)

# Only nonstop-cc links this, so it is an archive of its own.
gthread_library(
    name = "c_main",
    srcs = [
        "c_main.c",
        "c_startup.h",
    ],
)

genrule(
    name = "c_main_archive",
    srcs = [":c_main"],
    outs = ["libnonstop-gthread-c-main.a"],
    cmd = "set -- $(SRCS); cp $$1 $@",
    visibility = ["//visibility:public"],
)
