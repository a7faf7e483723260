load("//tools:rules.bzl", "gthread_library")

# It goes into the program itself, where it comes before every shared library and sanitizer.
gthread_library(
    name = "hooks",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = [
        # The fortified headers define some of these functions inline.
        "-U_FORTIFY_SOURCE",
        # Link-time optimisation would see through the linker's renaming.
        "-fno-lto",
        # A call that passes through is a jump, and needs no frame.
        "-fomit-frame-pointer",
    ],
    linkopts = ["-Wl,--undefined=nonstop_gthread_hooks,--wrap=getaddrinfo"],
    visibility = ["//visibility:public"],
    deps = [
        "//threadimp",
        "//threadimp:package",
    ],
)
