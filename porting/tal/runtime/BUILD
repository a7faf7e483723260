load("//tools:rules.bzl", "gthread_library")

# What compiled TAL links with.
gthread_library(
    name = "runtime",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    linkopts = [
        "-no-pie",
        "-Wl,--undefined=main,--wrap=main,--wrap=Guardian_Run_32,--wrap=Thread_Module_Init",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//porting/guardian",
        "//porting/tal/kit",
        "//threadimp:package",
    ],
)
