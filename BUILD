exports_files([
    "MODULE.bazel",
    "README.md",
    "docs/fup.md",
    "docs/guardian-calls.md",
])
