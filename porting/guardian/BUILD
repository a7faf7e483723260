load("//porting/guardian/table:generated.bzl", "from_table")
load("//tools:rules.bzl", "gthread_library")

gthread_library(
    name = "guardian",
    visibility = ["//visibility:public"],
    deps = [
        ":calls",
        ":headers",
        "//porting/guardian/processes",
        "//porting/guardian/utilities",
        "//porting/tal/kit",
        "//threadimp",
    ],
)

gthread_library(
    name = "headers",
    hdrs = glob(["include/**"]) + [
        ":cextdecs",
        ":derror",
        ":entries",
        ":zsysc",
    ],
    strip_include_prefix = "include",
)

# The layers, from the top. Each may include only those below it.
gthread_library(
    name = "calls",
    srcs = glob([
        "calls/*.cc",
        "*.cc",
    ]),
    hdrs = glob([
        "calls/*.h",
        "*.h",
    ]),
    visibility = [
        "//porting:__subpackages__",
        "//tests/porting/guardian:__pkg__",
    ],
    deps = [
        ":devices",
        ":messaging",
        "//gthread:internal",
    ],
)

# The kinds of file other than processes and $RECEIVE.
gthread_library(
    name = "devices",
    srcs = glob(["devices/*.cc"]),
    hdrs = glob(["devices/*.h"]),
    deps = [
        ":messaging",
        "//porting/guardian/utilities:file_name",
    ],
)

# Files, waiting, names, and the two ends of an open.
gthread_library(
    name = "messaging",
    srcs = glob(["messaging/*.cc"]),
    hdrs = glob(["messaging/*.h"]) + [":layouts"],
    deps = [
        ":headers",
        ":protocol",
        "//threadimp:package",
    ],
)

# What crosses a socket. The tests fuzz it, and speak it to a server.
gthread_library(
    name = "protocol",
    srcs = glob(["protocol/*.cc"]),
    hdrs = glob(["protocol/*.h"]),
    visibility = [
        "//porting:__subpackages__",
        "//tests/porting/guardian:__pkg__",
    ],
)

# ---- What is made from the tables ----

from_table(
    name = "cextdecs",
    out = "include/cextdecs.h",
    table = "calls",
    visibility = ["//porting:__subpackages__"],
)

from_table(
    name = "entries",
    out = "include/guardian/entries.h",
    table = "calls",
    visibility = ["//porting:__subpackages__"],
)

from_table(
    name = "exports",
    out = "calls.txt",
    table = "calls",
)

[from_table(
    name = module + "_exports",
    out = module + "_calls.txt",
    table = "calls",
) for module in [
    "enscribe",
    "pathway",
]]

from_table(
    name = "extdecs0",
    out = "tal/extdecs0",
    table = "calls",
    visibility = ["//visibility:public"],
)

from_table(
    name = "zsysc",
    out = "include/zsysc.h",
    table = "zsys",
    visibility = ["//porting:__subpackages__"],
)

from_table(
    name = "derror",
    out = "include/derror.h",
    table = "zsys",
)

from_table(
    name = "layouts",
    out = "zsys_layouts.h",
    table = "zsys",
)

from_table(
    name = "zsystal",
    out = "tal/zsystal",
    table = "zsys",
    visibility = ["//visibility:public"],
)
