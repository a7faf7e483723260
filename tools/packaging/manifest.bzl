"""Tells the installer what a target consists of, in NAME.manifest.json beside its outputs."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

def _manifest(target, ctx):
    objects = []
    link_options = []
    defines = []
    if CcInfo in target:
        defines = target[CcInfo].compilation_context.defines.to_list()
        for linker_input in target[CcInfo].linking_context.linker_inputs.to_list():
            link_options.extend(linker_input.user_link_flags)
            for library in linker_input.libraries:
                objects.extend(library.pic_objects or [])
    outputs = target[DefaultInfo].files.to_list()
    manifest = ctx.actions.declare_file(target.label.name + ".manifest.json")
    ctx.actions.write(manifest, json.encode({
        "defines": defines,
        "link_options": link_options,
        "objects": [file.path for file in objects],
        "outputs": [file.path for file in outputs],
    }))
    return [OutputGroupInfo(manifest = depset([manifest] + objects + outputs))]

manifest = aspect(implementation = _manifest)
