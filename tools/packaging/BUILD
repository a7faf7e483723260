exports_files(["manifest.bzl"])
