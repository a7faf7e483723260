load("//tools:rules.bzl", "gthread_library")

# What compiled TAL links with.
gthread_library(
    name = "runtime",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # The linker's --wrap does not reach into code that is optimised at link time.
    copts = ["-fno-lto"],
    linkopts = [
        "-no-pie",
        "-Wl,-Ttext-segment=0x8000000",  # Above the selectable segments.
        "-Wl,--undefined=main,--wrap=main,--wrap=Guardian_Run_32,--wrap=Thread_Module_Init",
        "-Wl,--undefined=tal_run_main,--undefined=nonstop_gthread_source_lines",
        "-lbacktrace",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//gthread",
        "//porting/guardian",
        "//porting/tal/kit",
        "//threadimp:package",
    ],
)
