load("//porting/tal:rules.bzl", "tal_test")
load("//tools:rules.bzl", "gthread_binary", "gthread_library", "gthread_test")

gthread_test(
    name = "utilities_test",
    srcs = [
        "file_names_test.cc",
        "formatter_test.cc",
        "time_and_memory_test.cc",
    ],
    copts = ["-DGUARDIAN_ALL_NAMES"],
    deps = [
        ":parsers",
        "//porting/guardian",
    ],
)

gthread_library(
    name = "parsers",
    testonly = True,
    srcs = ["parsers.cc"],
    hdrs = ["parsers.h"],
    copts = ["-DGUARDIAN_ALL_NAMES"],
    deps = ["//porting/guardian"],
)

# bazel run --config=clang --copt=-fsanitize=fuzzer-no-link,address,undefined \
#     //tests/porting/guardian/utilities:fuzzer -- -max_total_time=60
gthread_binary(
    name = "fuzzer",
    testonly = True,
    srcs = ["fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer,address,undefined"],
    tags = ["manual"],
    deps = [":parsers"],
)

[tal_test(
    name = "from_{}_test".format(dialect),
    size = "small",
    srcs = ["from_tal.tal"],
    dialect = dialect,
    tags = ["once"],
) for dialect in [
    "tal",
    "ptal",
]]
