exports_files([
    "MODULE.bazel",
    "README.md",
])
