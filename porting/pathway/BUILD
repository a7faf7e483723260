load("//tools:rules.bzl", "gthread_library")

# The Pathsend calls, which <cextdecs.h> and EXTDECS0 declare.
gthread_library(
    name = "pathway",
    visibility = ["//visibility:public"],
    deps = [
        ":headers",
        "//porting/guardian",
        "//porting/pathway/pathsend",
    ],
)

gthread_library(
    name = "headers",
    hdrs = ["include/pathsend.h"],
    strip_include_prefix = "include",
)

gthread_library(
    name = "protocol",
    hdrs = ["protocol.h"],
    visibility = ["//porting/pathway:__subpackages__"],
    deps = [
        ":headers",
        "//porting/guardian/utilities:file_name",
    ],
)
