load("//tools:rules.bzl", "gthread_library")

# The calls that need no open file.
gthread_library(
    name = "utilities",
    srcs = [
        "calendar.cc",
        "decimal.cc",
        "decimal.h",
        "file_name_calls.cc",
        "format.cc",
        "format.h",
        "format_element.cc",
        "format_element.h",
        "formatter.cc",
        "segments.cc",
        "sorting.cc",
    ],
    visibility = ["//porting/guardian:__pkg__"],
    deps = [
        ":file_name",
        "//porting/guardian:calls",
        "//porting/guardian/processes",
    ],
)

gthread_library(
    name = "file_name",
    srcs = ["file_name.cc"],
    hdrs = ["file_name.h"],
    visibility = ["//porting:__subpackages__"],
    deps = ["//porting/guardian:protocol"],
)
