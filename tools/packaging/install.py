"""usage: python3 -m tools.packaging.install PREFIX [BAZEL_OPTION...]

Builds every module and lays it out in PREFIX, or in $DESTDIR/PREFIX.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.packaging import descriptions, libraries, manual, modules
from tools.packaging.modules import PROJECT, Module


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, errors="surrogateescape")


def copy(source: Path, destination: Path) -> None:
    """Replaces the file, never its contents: a running program may have the old one mapped."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.unlink(missing_ok=True)
    shutil.copyfile(source, destination)
    destination.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)


def copy_tree(source: Path, destination: Path, keep_links: bool) -> None:
    for path in source.rglob("*"):
        target = destination / path.relative_to(source)
        if keep_links and path.is_symlink():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            target.symlink_to(path.readlink())
        elif path.is_file():
            copy(path, target)


def lay_out(built: list[Module], stage: Path) -> None:
    libdir = stage / "lib"
    libdir.mkdir()
    libraries.write_unwinder_scripts(libdir)
    for module in built:
        if module.objects:
            libraries.write_archive(module, libdir)
            if module.exports:
                libraries.write_shared_library(module, libdir)
        for folder in module.headers:
            copy_tree(folder, stage / "include" / module.full_name, keep_links=False)
        for source, folder_name in module.extra_files:
            copy(source, stage / folder_name / source.name)
        write(libdir / f"pkgconfig/{module.full_name}.pc", descriptions.pkg_config_file(module))
    cmake = libdir / "cmake" / PROJECT
    write(cmake / f"{PROJECT}-config.cmake", descriptions.cmake_package(built))
    write(cmake / f"{PROJECT}-config-version.cmake", descriptions.cmake_version_file())
    manual.lay_out(stage)


def install(prefix: Path, options: list[str]) -> None:
    # pkg-config, CMake or a search path would take each of these for something other than text.
    if special := re.search(r"""["#$'\\:;\x00-\x1f]""", str(prefix)):
        raise ValueError(f"the prefix may not contain {special[0]!r}: build tools would misread it")
    os.umask(0o022)
    destination = Path(os.environ.get("DESTDIR", "") + str(prefix))
    destination.mkdir(parents=True, exist_ok=True)
    if not os.access(destination, os.W_OK):
        raise ValueError(f"no permission to write in {destination}")
    built = modules.build(options)
    # Nothing reaches the prefix until everything has been made.
    with tempfile.TemporaryDirectory() as stage:
        lay_out(built, Path(stage))
        copy_tree(Path(stage), destination, keep_links=True)
    print(f"Installed in {destination}:", *(module.full_name for module in built))


if __name__ == "__main__":
    try:
        install(Path(os.path.abspath(sys.argv[1])), sys.argv[2:])
    except subprocess.CalledProcessError as error:
        sys.exit(f"cannot install: {error.cmd[0]} failed")
    except (OSError, ValueError) as error:
        sys.exit(f"cannot install: {error}")
