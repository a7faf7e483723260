load("//tools:rules.bzl", "gthread_binary", "gthread_library", "gthread_test")

gthread_test(
    name = "crashes_test",
    srcs = ["crashes_test.cc"],
    # A sanitizer has a SIGSEGV handler of its own; tools_test covers that.
    tags = ["no-sanitizer"],
    deps = [
        "//tests/threadimp/core:threads",
        "//threadimp:package",
        "//threadimp/testing",
    ],
)

# Each program twice: as it is, for Valgrind, and with the sanitizer in the client alone.
[
    (
        gthread_library(
            name = prefix + "arrangement",
            testonly = True,
            srcs = ["//tests/gthread:arrangement.c"],
            hdrs = ["//tests/gthread:arrangement.h"],
            copts = options,
            deps = ["//gthread"],
        ),
        gthread_binary(
            name = prefix + "scenes",
            testonly = True,
            srcs = ["scenes.cc"],
            copts = options,
            linkopts = options,
            deps = [
                prefix + "arrangement",
                "//threadimp:package",
            ],
        ),
    )
    for prefix, options in {
        "": [],
        "sanitized_": ["-fsanitize=address"],
    }.items()
]

gthread_test(
    name = "tools_test",
    srcs = ["tools_test.cc"],
    data = [
        ":sanitized_scenes",
        ":scenes",
    ],
    tags = ["once"],
)
