"""A stand-in for an installation, so that tests and samples can run the commands under Bazel."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

_GUARDIAN = "nonstop-gthread-guardian"

def _copy(ctx, source, path):
    """A command finds the rest from its real path, so a link will not do."""
    copy = ctx.actions.declare_file(ctx.label.name + "/" + path)
    ctx.actions.run_shell(
        inputs = [source],
        outputs = [copy],
        command = 'cp "$1" "$2"',
        arguments = [source.path, copy.path],
    )
    return copy

def _public_headers(target):
    headers = {}
    for header in target[CcInfo].compilation_context.headers.to_list():
        if "/_virtual_includes/" in header.path:
            headers[header.path.partition("/_virtual_includes/")[2].partition("/")[2]] = header
        elif "/include/" in header.path:
            headers[header.path.rpartition("/include/")[2]] = header
    return headers

def _trial_prefix(ctx):
    files = []
    for target, folder in ctx.attr.files.items():
        for file in target[DefaultInfo].files.to_list():
            files.append(_copy(ctx, file, folder + "/" + file.basename))

    # All the libraries make one module.
    headers = {}
    for library in ctx.attr.libraries:
        headers.update(_public_headers(library))
    for name, header in headers.items():
        link = ctx.actions.declare_file("{}/include/{}/{}".format(ctx.label.name, _GUARDIAN, name))
        ctx.actions.symlink(output = link, target_file = header)
        files.append(link)

    merged = cc_common.merge_cc_infos(cc_infos = [library[CcInfo] for library in ctx.attr.libraries])
    objects = []
    options = []
    for linker_input in merged.linking_context.linker_inputs.to_list():
        options.extend(linker_input.user_link_flags)
        for library in linker_input.libraries:
            objects.extend(library.pic_objects or library.objects or [])
    archive = ctx.actions.declare_file("{}/lib/lib{}.a".format(ctx.label.name, _GUARDIAN))
    ctx.actions.run_shell(
        inputs = objects,
        outputs = [archive],
        command = 'ar qcsD "$@"',
        arguments = [archive.path] + [file.path for file in objects],
        use_default_shell_env = True,
    )
    description = ctx.actions.declare_file("{}/lib/pkgconfig/{}.pc".format(ctx.label.name, _GUARDIAN))
    ctx.actions.write(description, "Libs: -l{} -lstdc++ {} -lm\n".format(_GUARDIAN, " ".join(options)))

    files += [archive, description]
    return [DefaultInfo(files = depset(files), runfiles = ctx.runfiles(files))]

trial_prefix = rule(
    doc = "Lays out NAME/bin, NAME/include and NAME/lib. Tag the tests that link from it `once`.",
    implementation = _trial_prefix,
    attrs = {
        "files": attr.label_keyed_string_dict(
            doc = "Commands and other files, each with its folder in the prefix.",
            allow_files = True,
        ),
        "libraries": attr.label_list(providers = [CcInfo]),
    },
)
