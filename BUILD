exports_files([
    "MODULE.bazel",
    "README.md",
    "docs/guardian-calls.md",
])
