load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tests/faults:faults.bzl", "fault_test")
load("//threadimp/personality/resident:resident.bzl", "resident_program")
load("//tools:rules.bzl", "gthread_binary")

resident_program(
    name = "tool",
    testonly = True,
    srcs = [
        "list_options.h",
        "tool.c",
    ],
    deps = ["//tests/faults:check"],
)

cc_library(
    name = "list_options",
    hdrs = ["list_options.h"],
)

fault_test(
    src = "resident_tools.cc",
    modules = [
        ":list_options",
        ":tool",
    ],
)

[
    gthread_binary(
        name = "libframe_{}.so".format(words),
        testonly = True,
        srcs = [
            "forking_plugin.c",
            "//threadimp/personality/lwp:header_files",
        ],
        copts = [
            "-DFRAME_WORDS={}".format(words),
            "-Ithreadimp/personality/lwp/include",
            "-O2",
            "-fomit-frame-pointer",
            "-Wno-clobbered",
        ],
        linkshared = True,
        tags = ["once"],
    )
    for words in [
        100,
        800,
    ]
]

fault_test(
    src = "amiga_reloaded_library.c",
    args = [
        "$(rootpath libframe_100.so)",
        "$(rootpath libframe_800.so)",
    ],
    data = [
        "libframe_100.so",
        "libframe_800.so",
    ],
    linkopts = ["-Wl,-u,LWP_Fork_Caller,--export-dynamic"],
    modules = ["//threadimp/personality/lwp"],
    tags = ["once"],
)

cc_library(
    name = "exhaust",
    hdrs = ["exhaust.h"],
)

[
    fault_test(
        src = name + "_exhausted.c",
        modules = [
            ":exhaust",
            module,
        ],
        tags = ["no-sanitizer"],
    )
    for name, module in {
        "amiga": "//threadimp/personality/lwp",
        "empire": "//threadimp/personality/empire",
        "resident": ":tool",
        "rex": "//threadimp/personality/rex",
    }.items()
]

fault_test(
    src = "empire_closed_descriptor.c",
    modules = ["//threadimp/personality/empire"],
)

fault_test(
    src = "syncrun_awaited_child.c",
    modules = ["//threadimp/personality/syncrun"],
)
