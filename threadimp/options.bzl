"""Compiler options that the package's layers share."""

PACKAGE_COPTS = [
    # The hot paths are leaves and tail calls, where a frame is all overhead.
    "-fomit-frame-pointer",
    # Two links stored as one vector are slow to read back one at a time.
    "-fno-tree-slp-vectorize",
]
