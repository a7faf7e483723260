"""The shared libraries export the public API, all of it, and all that they ever did.

released/MODULE.txt lists what has been promised. To add today's symbols to it:
    RECORD_RELEASE=1 tools/test --installed -k released
"""

import os
import re
from pathlib import Path

import pytest

from tests.packaging.headers import HEADERS
from tests.packaging.installed import LIBDIR, MODULES, SHARED, check_none, pkg_config, run
from tools.packaging.exports import PUBLIC_VERSION, Symbol, defined_symbols, matching, patterns
from tools.packaging.modules import Module

each_library = pytest.mark.parametrize("module", SHARED.values(), ids=list(SHARED))


def archived(module: Module) -> set[Symbol]:
    return defined_symbols([LIBDIR / f"lib{module.full_name}.a"])


def public(module: Module) -> set[Symbol]:
    suffix = f"@@{PUBLIC_VERSION}"
    return {Symbol(name.removesuffix(suffix), demangled.removesuffix(suffix), is_weak)
            for name, demangled, is_weak in defined_symbols([LIBDIR / module.soname], "--dynamic")
            if name.endswith(suffix)}


def extends(module: Module, other: Module) -> bool:
    """Whether its calls are rows of the other's table."""
    return module.requires is other and bool(module.export_targets)


def including(module: Module, is_c: bool) -> str:
    return "".join(f"#include <{header.name}>\n" for header in HEADERS
                   if header.module is module and header.is_c == is_c)


@each_library
def test_every_listed_symbol_exists(module: Module) -> None:
    symbols = archived(module)
    listed = [pattern for export_list in module.exports for pattern in patterns(export_list)]
    check_none(pattern for pattern in listed if not matching(pattern, symbols))


@each_library
def test_no_released_symbol_has_gone(module: Module) -> None:
    record = Path(__file__).parent / "released" / f"{module.name}.txt"
    released = set(record.read_text().split()) if record.exists() else set()
    symbols = public(module)
    check_none(released - {symbol.name for symbol in symbols})
    if os.environ.get("RECORD_RELEASE"):
        released |= {symbol.name for symbol in symbols if not symbol.is_weak}
        record.parent.mkdir(exist_ok=True)
        record.write_text("".join(f"{name}\n" for name in sorted(released)))
    assert released, "record this module's symbols, as the top of this file says"


@each_library
def test_every_declared_c_function_is_exported(module: Module, tmp_path: Path) -> None:
    prototypes = tmp_path / "prototypes"
    run("gcc", "-fsyntax-only", "-aux-info", prototypes, *pkg_config("--cflags", module.full_name),
        "-x", "c", "-", stdin=including(module, is_c=True))
    declaration = rf"/include/{module.full_name}/.* \*/ extern .*?(\w+) \((?!\*)"
    declared = set(re.findall(declaration, prototypes.read_text()))
    # Guardian's headers also declare the calls of the modules that extend it.
    above = [each for each in SHARED.values() if extends(each, module)]
    family = [module, *module.required, *above]
    exported = {symbol.name for each in family for symbol in public(each)}
    assert declared or extends(module, MODULES["guardian"])
    check_none(declared - exported)


@each_library
def test_whatever_a_header_names_in_the_archive_is_exported(module: Module) -> None:
    """This takes in C++ functions and all variables."""
    declared: set[str] = set()
    for is_c, language in [(True, ["c"]),
                           (False, ["c++", "-std=c++20", "-Xclang", "-ast-dump-filter=thread"])]:
        tree = run("clang-19", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-x", *language,
                   *pkg_config("--cflags", module.full_name), "-", stdin=including(module, is_c))
        declared.update(re.findall(r'"mangledName": "(.*)"', tree.stdout))
    assert declared or extends(module, MODULES["guardian"])
    missing = archived(module) - public(module)
    check_none(s.demangled for s in missing if s.name in declared and not s.is_weak)


def test_no_initial_exec_variable_is_local_to_its_file() -> None:
    """Gold would give it another variable's place in a client's shared library, if any code there
    has a local thread-local variable of the general model."""
    found = []
    for archive in (LIBDIR / f"lib{module.full_name}.a" for module in SHARED.values()):
        for member in run("readelf", "-rsW", archive).stdout.split("File: ")[1:]:
            direct = set(re.findall(r"_GOTTPOFF +\w+ (\S+)", member))
            found += direct & set(re.findall(r" TLS +LOCAL +\w+ +\w+ (\S+)", member))
    check_none(found)
