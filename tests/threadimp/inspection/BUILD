load("//tools:rules.bzl", "gthread_test")

# gdb and GTHREAD_TRACE are tested on an installation, by tests/packaging/test_debugging.py.
gthread_test(
    name = "inspection_test",
    srcs = [
        "backtrace_test.cc",
        "simulation_test.cc",
        "threads.h",
    ],
    deps = [
        "//threadimp:package",
        "//threadimp/testing",
    ],
)

gthread_test(
    name = "stall_test",
    srcs = [
        "stall_test.cc",
        "threads.h",
    ],
    deps = ["//threadimp"],
)
