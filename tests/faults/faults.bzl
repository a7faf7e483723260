"""Tests that need a process to themselves: its limits, descriptors, signals or exit."""

load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "gthread_binary")

def fault_test(src, name = None, modules = ["//threadimp"], tags = [], seconds = 120, **attributes):
    """One C or C++ program that checks itself, with no test framework.

    It passes if it exits with 0 and its last line of output is `ok`, so a stray exit(0) fails.
    TMPDIR is an empty folder of its own. //tests/faults:check has a CHECK macro for it.

    Args:
      src: The program's source.
      name: The test's name; by default the source's, less its ending.
      modules: The libraries that it links.
      tags: Those of .bazelrc, except `valgrind`.
      seconds: After so long it counts as hung.
      **attributes: `args`, `data` and `env` for the test. The rest, such as `linkopts`, are for
        the program.
    """
    name = name or src.rpartition(".")[0]
    program = name + "_program"
    args = attributes.pop("args", [])
    data = attributes.pop("data", [])
    env = attributes.pop("env", {})
    gthread_binary(
        name = program,
        testonly = True,
        srcs = [src],
        # Most threads' procedures ignore their three arguments.
        copts = ["-Wno-unused-parameter"] + attributes.pop("copts", []),
        deps = modules + [Label("//tests/faults:check")],
        **attributes
    )
    sh_test(
        name = name,
        size = "medium",
        srcs = [Label("//tests/faults:expect_ok.sh")],
        args = [str(seconds), "$(rootpath {})".format(program)] + args,
        data = [program] + data,
        env = env,
        tags = tags,
    )
