"""The C++ compiler's options for translated TAL. nonstop-tal and the Bazel rules use these."""

TAL_COPTS = [
    "-std=c++20",
    "-w",
    "-fno-exceptions",
    # A program may overlay any type on another, compute with a nil address, and loop for ever.
    "-fno-strict-aliasing",
    "-fno-delete-null-pointer-checks",
    "-fno-finite-loops",
    # The same results from REAL on every processor.
    "-ffp-contract=off",
    # Every procedure stays in a backtrace.
    "-fno-optimize-sibling-calls",
    # Units may declare one block or procedure with different C++ types.
    "-fno-lto",
    # As for all code that runs in a thread.
    "-fcf-protection=none",
    "-fstack-clash-protection",
]
