load(":generated.bzl", "from_table")

package(default_visibility = ["//porting/guardian:__pkg__"])

filegroup(
    name = "calls",
    srcs = glob(["*.calls"]),
)

filegroup(
    name = "zsys",
    srcs = glob(["*.zsys"]),
)

exports_files([
    "calls.py",
    "zsys.py",
])

from_table(
    name = "index",
    out = "guardian-calls.md",
    table = "calls",
    visibility = ["//tests/porting/guardian:__pkg__"],
)
