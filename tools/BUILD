filegroup(
    name = "gdb_scripts",
    srcs = glob(["gdb/*.py"]),
    visibility = ["//tests:__subpackages__"],
)
