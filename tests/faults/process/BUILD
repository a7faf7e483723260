load("//tests/faults:faults.bzl", "fault_test")
load("//tools:rules.bzl", "gthread_library")

# What the package shares with the rest of its process: settings, ways out, and lifetimes.

gthread_library(
    name = "scenes",
    testonly = True,
    hdrs = ["scenes.h"],
    deps = ["//tests/faults:check"],
)

MODULES = [
    ":scenes",
    "//threadimp",
]

# A sanitizer has signal stacks of its own, and does not follow a program from one stack to another.
[
    fault_test(
        src = source,
        modules = MODULES,
        tags = tags,
    )
    for source, tags in {
        "descriptors.c": [],
        "blocking_calls.c": [],
        "leaving.c": ["no-sanitizer"],
        "lifetimes.cc": [],
        "stacks.c": ["no-sanitizer"],
    }.items()
]

fault_test(
    src = "executable_stack.c",
    linkopts = ["-Wl,-z,execstack"],
    tags = ["no-sanitizer"],
)
