"""The project's C and C++ rules. Options sit on the targets, so other workspaces get them too."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COMMON_OPTIONS = [
    "-Wall",
    "-Wextra",
    # The switch keeps no shadow stack, so no object may claim that it does.
    "-fcf-protection=none",
    # A large frame must touch the guard below its stack, not step over it.
    "-fstack-clash-protection",
]

_LIBRARY_OPTIONS = ["-fno-semantic-interposition"]

def _language_options(srcs):
    is_c = [source for source in srcs if source.endswith(".c")]
    if is_c and [source for source in srcs if source.endswith(".cc")]:
        fail("C and C++ sources take different options: put them in separate targets")
    return _COMMON_OPTIONS + (["-std=gnu17"] if is_c else ["-std=c++20"])

def gthread_library(name, srcs = [], copts = [], **attributes):
    """A static library of either C or C++ sources."""
    cc_library(
        name = name,
        srcs = srcs,
        copts = _language_options(srcs) + _LIBRARY_OPTIONS + copts,
        linkstatic = True,
        **attributes
    )

def gthread_binary(name, srcs = [], copts = [], **attributes):
    """A program of either C or C++ sources."""
    cc_binary(name = name, srcs = srcs, copts = _language_options(srcs) + copts, **attributes)

def gthread_test(name, srcs, deps = [], copts = [], size = "medium", **attributes):
    """A Boost.Test suite. It gets its main from //tests/support."""
    cc_test(
        name = name,
        srcs = srcs,
        copts = _language_options(srcs) + copts,
        deps = deps + [Label("//tests/support")],
        linkstatic = True,
        size = size,
        **attributes
    )
