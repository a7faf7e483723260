load("//porting/tal:rules.bzl", "tal_binary")

package(default_visibility = ["//tests:__subpackages__"])

tal_binary(
    name = "tal_package",
    srcs = ["main.tal"],
    sourced = ["package.tal"],
)

filegroup(
    name = "sources",
    srcs = glob(["*.tal"]),
)
