exports_files([
    "MODULE.bazel",
    "README.md",
    "docs/nonstop/commands/nonstop-fup.md",
    "docs/nonstop/reference/guardian-calls.md",
])
