load("//porting/driver:prefix.bzl", "trial_prefix")
load("//tools:rules.bzl", "gthread_binary", "gthread_library")

gthread_binary(
    name = "nonstop-cc",
    srcs = [
        "command_line.cc",
        "command_line.h",
        "compiler.cc",
        "compiler.h",
        "main.cc",
        "translation.cc",
        "translation.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":preprocessed",
        ":sources",
        "//porting/driver",
    ],
)

# An installation for tests and samples: prefix/bin/nonstop-cc, with the libraries as Bazel built them.
trial_prefix(
    name = "prefix",
    files = {
        ":nonstop-cc": "bin",
        "include/stdlib.h": "include/nonstop-gthread-cc",
        "//porting/guardian/processes:c_main_archive": "lib",
        "//porting/guardian/processes/run:nonstop-run": "bin",
    },
    libraries = [
        "//porting/enscribe",
        "//porting/pathway",
    ],
    visibility = [
        "//samples:__subpackages__",
        "//tests:__subpackages__",
    ],
)

gthread_library(
    name = "tokens",
    srcs = [
        "pragmas.cc",
        "tokens.cc",
    ],
    hdrs = [
        "pragmas.h",
        "tokens.h",
    ],
)

# The step before the preprocessor: includes, sections and the names of procedures.
gthread_library(
    name = "sources",
    srcs = [
        "include_path.cc",
        "procedure_names.cc",
        "procedure_names.h",
        "sources.cc",
    ],
    hdrs = [
        "include_path.h",
        "sources.h",
    ],
    deps = [
        ":tokens",
        "//porting/driver",
    ],
)

# The step after it: layouts and the attributes of functions.
gthread_library(
    name = "preprocessed",
    srcs = [
        "declarations.cc",
        "fieldalign.cc",
        "functions.cc",
        "initializers.cc",
        "unit.cc",
    ],
    hdrs = [
        "declarations.h",
        "fieldalign.h",
        "functions.h",
        "unit.h",
    ],
    deps = [":tokens"],
)
