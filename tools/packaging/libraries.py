"""Makes a module's static and shared libraries, and says how a client links the static one."""

import os
import re
import subprocess
from pathlib import Path

from tools.packaging import exports
from tools.packaging.modules import PROJECT, VERSION, Module

# libunwind also defines the _Unwind_ functions, and C++ exceptions need libgcc's, so libgcc comes
# first on every link line. It is gcc_s in a dynamic link and gcc_eh in a static one. One name
# serves both: a pair of linker scripts, between which the linker chooses as for any library.
UNWINDER = f"{PROJECT}-unwinder"


def write_unwinder_scripts(libdir: Path) -> None:
    (libdir / f"lib{UNWINDER}.so").write_text("/* GNU ld script */\nINPUT(-lgcc_s)\n")
    (libdir / f"lib{UNWINDER}.a").write_text("/* GNU ld script */\nINPUT(-lgcc_eh)\n")


def _system_options(module: Module) -> list[str]:
    """The targets' linkopts, each in its last place, less their own ordering of the unwinders."""
    options = [option for option in module.link_options
               if not re.search(r"gcc_s|as-needed|(push|pop)-state", option)]
    return list(dict.fromkeys(reversed(options)))[::-1]


def static_link_options(module: Module) -> list[str]:
    """What follows the archives in a link."""
    options = _system_options(module)
    # A static libunwind reads compressed symbol tables.
    lzma = ["-llzma"] if any(option.startswith("-lunwind") for option in options) else []
    return ["-lstdc++", f"-l{UNWINDER}", *options, *lzma, "-lm"]


def own_link_options(module: Module) -> list[str]:
    """What a module with no shared library needs, even beside the shared libraries below it."""
    if module.exports:
        return []
    below = {option for required in module.required for option in required.link_options}
    return [*(option for option in _system_options(module) if option not in below), "-lstdc++"]


def write_archive(module: Module, libdir: Path) -> None:
    # `q` keeps objects that share a file name.
    subprocess.run(["ar", "qcsD", libdir / f"lib{module.full_name}.a", *module.objects], check=True)


def write_shared_library(module: Module, libdir: Path) -> None:
    library = libdir / f"lib{module.full_name}.so.{VERSION}"
    script = libdir / "exports.map"
    script.write_text(exports.version_script(module))
    required = [libdir / below.soname for below in module.required if below.exports]
    subprocess.run(
        [os.environ.get("CXX", "c++"), "-shared", "-o", library, f"-Wl,-soname,{module.soname}",
         f"-Wl,--version-script={script.name}", "-Wl,-z,defs,-z,relro,-z,now,--gc-sections",
         # Signal handlers and kernel threads' destructors may run after a dlclose.
         "-Wl,-z,nodelete",
         "-Wl,-Bsymbolic-functions", *(["-Wl,-rpath,$ORIGIN"] if required else []),
         *module.objects, *required, "-Wl,--no-as-needed", "-lgcc_s", "-Wl,--as-needed",
         *_system_options(module)], cwd=libdir, check=True)
    script.unlink()
    (libdir / module.soname).symlink_to(library.name)
    (libdir / f"lib{module.full_name}.so").symlink_to(module.soname)
