"""Bazel rules for TAL: tal_library, tal_binary and tal_test.

Each takes these, and passes any other attribute to the C++ rule of the same kind:

    srcs      The units.
    sourced   The files that they read with ?SOURCE, which may lie in any folder.
    dialect   "tal", "ptal" or "eptal"; "ptal" by default.
    toggles   Toggles that start on.
    deps      Libraries of TAL, C or C++.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":options.bzl", "TAL_COPTS")

def _folders(files):
    return {file.dirname: None for file in files}.keys()

def _translate_impl(ctx):
    outputs = []
    for source in ctx.files.srcs:
        output = ctx.actions.declare_file("{}/{}/{}.cc".format(ctx.label.name, len(outputs), source.basename))
        arguments = ctx.actions.args()
        arguments.add_all(["--emit-cpp", "--dialect", ctx.attr.dialect, "-o", output])
        arguments.add_all(_folders(ctx.files.sourced), before_each = "-I")
        arguments.add_all(_folders(ctx.files._system), before_each = "--system-dir")
        arguments.add_all(ctx.attr.toggles, before_each = "--toggle")
        arguments.add_all(["--", source])
        ctx.actions.run(
            executable = ctx.executable._compiler,
            arguments = [arguments],
            inputs = [source] + ctx.files.sourced + ctx.files._system,
            outputs = [output],
            mnemonic = "TalTranslate",
            progress_message = "Translating " + source.short_path,
        )
        outputs.append(output)
    return [DefaultInfo(files = depset(outputs))]

_translate = rule(
    implementation = _translate_impl,
    attrs = {
        "dialect": attr.string(values = ["tal", "ptal", "eptal"]),
        "sourced": attr.label_list(allow_files = True),
        "srcs": attr.label_list(allow_files = True),
        "toggles": attr.string_list(),
        # In the target's configuration, so that it is built once and not twice.
        "_compiler": attr.label(default = Label("//porting/tal:nonstop-tal"), executable = True, cfg = "target"),
        "_system": attr.label(default = Label("//porting/tal:system")),
    },
)

def _tal_target(cc_rule, name, srcs, sourced = [], dialect = "ptal", toggles = [], deps = [], copts = [], **attributes):
    _translate(
        name = name + "_cpp",
        srcs = srcs,
        sourced = sourced,
        dialect = dialect,
        toggles = toggles,
        testonly = attributes.get("testonly", cc_rule == cc_test),
        tags = ["manual"],
        visibility = ["//visibility:private"],
    )
    cc_rule(
        name = name,
        srcs = [name + "_cpp"] if srcs else [],
        # TAL runs from one variable into the next, and aligns nothing beyond a word.
        copts = TAL_COPTS + ["-g1", "-fno-sanitize=all"] + copts,
        deps = deps + [Label("//porting/tal/runtime")],
        linkstatic = True,
        **attributes
    )

def tal_library(name, srcs, **attributes):
    """Units to link into a program. All are kept, since any may set a shared block's values."""
    _tal_target(cc_library, name, srcs, alwayslink = True, **attributes)

def tal_binary(name, srcs, **attributes):
    """A program."""
    _tal_target(cc_binary, name, srcs, **attributes)

def tal_test(name, srcs, **attributes):
    """A program that passes if it stops normally."""
    _tal_target(cc_test, name, srcs, **attributes)
