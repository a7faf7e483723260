load("//tools:rules.bzl", "gthread_library")

# A program may use disk files by Guardian's calls alone, so nothing else would keep this linked.
gthread_library(
    name = "enscribe",
    srcs = ["kinds.cc"],
    linkopts = ["-Wl,--undefined=Guardian_Keep_Enscribe_"],
    visibility = ["//visibility:public"],
    deps = [
        "//porting/enscribe/calls",
        "//porting/enscribe/client",
        "//porting/guardian",
    ],
    alwayslink = True,
)

# The installed module's flags name this object. An option alone would not keep a shared library.
gthread_library(
    name = "keep",
    srcs = ["keep.c"],
)

genrule(
    name = "keep_object",
    srcs = [":keep"],
    outs = ["nonstop-gthread-enscribe-keep.o"],
    cmd = "set -- $(SRCS); ar p $$1 >$@",
)
