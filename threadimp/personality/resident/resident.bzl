"""Builds an ordinary C program as a resident one."""

load("@rules_cc//cc:defs.bzl", "cc_library")

_PACKAGE = "//threadimp/personality/resident"
_FAR = "'__attribute__((__section__(\"resident_far\")))'"

def resident_program(name, srcs, deps = [], copts = [], **attributes):
    """A library that defines `const Resident_Program resident_program_<name>`.

    Args:
      name: Letters, digits and underscores.
      srcs: The program's C sources and headers. Their globals are fresh in each invocation.
      deps: Libraries that it uses. Their globals are shared.
      copts: Compiler options for `srcs`.
      **attributes: For the resulting cc_library, such as visibility.
    """
    testonly = attributes.get("testonly", False)
    deps = deps + [Label(_PACKAGE)]
    command = Label(_PACKAGE + ":linking/nonstop-gthread-resident")
    cc_library(
        name = name + "_objects",
        testonly = testonly,
        srcs = srcs,
        copts = copts + [
            "-D__far=" + _FAR,
            "-D__chip=" + _FAR,
            "-D__near=",
            "-fPIC",
            "-fno-lto",
            "-fno-sanitize=address",
            "-fstack-clash-protection",
        ],
        linkstatic = True,
        deps = deps,
    )
    native.genrule(
        name = name + "_gathered",
        testonly = testonly,
        srcs = [name + "_objects"],
        outs = [name + ".resident.o"],
        # Of the archives with and without .pic in their names, either will do.
        cmd = "set -- $(SRCS) && CC='$(CC)' $(location {}) {} $@ \"$$1\"".format(command, name),
        toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
        tools = [command, Label(_PACKAGE + ":linking")],
    )
    cc_library(name = name, srcs = [name + ".resident.o"], linkstatic = True, deps = deps, **attributes)
