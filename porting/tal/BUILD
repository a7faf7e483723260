load("//porting/driver:prefix.bzl", "trial_prefix")
load("//tools:rules.bzl", "gthread_binary", "gthread_library")
load(":options.bzl", "TAL_COPTS")

gthread_binary(
    name = "nonstop-tal",
    srcs = glob(["command/*"]) + [":options"],
    visibility = ["//visibility:public"],
    deps = [
        ":translate",
        "//porting/driver",
        "//porting/tal/source",
    ],
)

gthread_library(
    name = "translate",
    srcs = ["translate.cc"],
    hdrs = ["translate.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//porting/tal/analysis",
        "//porting/tal/emit",
        "//porting/tal/parse",
        "//porting/tal/source",
    ],
)

genrule(
    name = "options",
    outs = ["options.inc"],
    cmd = "echo '{}' > $@".format(", ".join(['"{}"'.format(option) for option in TAL_COPTS])),
)

# What ?SOURCE finds with no -I.
filegroup(
    name = "system",
    srcs = glob(["system/*.tal"]) + [
        "//porting/guardian:extdecs0",
        "//porting/guardian:zsystal",
    ],
    visibility = ["//visibility:public"],
)

# An installation for tests: prefix/bin has both compilers, and the libraries are as Bazel built them.
trial_prefix(
    name = "prefix",
    files = {
        ":nonstop-tal": "bin",
        ":system": "share/nonstop-gthread/tal",
        "//porting/cc:nonstop-cc": "bin",
        "//porting/guardian/processes:c_main_archive": "lib",
    },
    libraries = [
        "//porting/enscribe",
        "//porting/pathway",
        "//porting/tal/runtime",
    ],
    visibility = [
        "//samples:__subpackages__",
        "//tests:__subpackages__",
    ],
)
