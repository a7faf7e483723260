load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "lwp",
    srcs = glob([
        "*.cc",
        "*.h",
        "exec/*",
    ]) + ["//gthread/arch/fork"],
    hdrs = glob(["include/**/*.h"]),
    copts = ["-fomit-frame-pointer"],
    linkopts = ["-pthread"],
    local_defines = ["LWP_NO_PRAGMAS"],
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = [
        "//gthread/unwinder",
        "//threadimp",
        "//threadimp:package",
        "//threadimp/personality/common",
    ],
)

# For tests that run compilers themselves.
filegroup(
    name = "header_files",
    srcs = glob(["include/**/*.h"]),
    visibility = ["//tests:__subpackages__"],
)
