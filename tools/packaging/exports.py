"""Turns a module's export lists into the version script of its shared library."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tools.packaging.modules import MAJOR_VERSION, VERSION, Module

PUBLIC_VERSION = f"NONSTOP_GTHREAD_{MAJOR_VERSION}"
# It changes with each release, so the loader refuses a personality from another one.
PRIVATE_VERSION = f"NONSTOP_GTHREAD_PRIVATE_{VERSION}"

_COMPANION = re.compile(r"^(vtable|VTT|typeinfo( name)?|TLS init function|guard variable) for "
                        r"|^(non-)?virtual thunk to ")


class Symbol(NamedTuple):
    name: str
    demangled: str
    is_weak: bool  # Defined in a header, so each client may have its own copy.


def defined_symbols(files: Iterable[Path], *nm_options: str) -> set[Symbol]:
    def table(*options: str) -> list[tuple[str, str]]:
        listing = subprocess.check_output(
            ["nm", "--defined-only", "--extern-only", "--no-sort", "--quiet", *nm_options,
             *options, *files], text=True)
        return re.findall(r"^[0-9a-f]{16} ([^A]) (.*)$", listing, re.MULTILINE)

    return {Symbol(name, demangled, kind in "WVu")
            for (kind, name), (_, demangled) in zip(table(), table("--demangle"))}


def _spellings(symbol: Symbol) -> set[str]:
    """The texts that a pattern may match: `A::f` takes every overload, `A::*` A's vtable too."""
    owner = _COMPANION.sub("", symbol.demangled)
    plain = re.sub(r"\[abi:\w+\]", "", owner)
    spellings = {symbol.name, symbol.demangled, plain, plain.partition("(")[0]}
    return spellings | {f"{plain}::"} if owner != symbol.demangled else spellings


def patterns(export_list: Path) -> list[str]:
    lines = (line.partition("#")[0].strip() for line in export_list.read_text().splitlines())
    return [line for line in lines if line]


def matching(pattern: str, symbols: set[Symbol]) -> set[str]:
    expression = re.compile(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."))
    return {symbol.name for symbol in symbols
            if any(expression.fullmatch(text) for text in _spellings(symbol))}


def version_script(module: Module) -> str:
    symbols = defined_symbols(module.objects)
    public: set[str] = set()
    private: set[str] = set()
    for export_list in module.exports:
        chosen = private if export_list.name.startswith("private") else public
        for pattern in patterns(export_list):
            chosen |= matching(pattern, symbols)

    def listed(names: set[str]) -> str:
        return "".join(f"  {name};\n" for name in sorted(names))

    script = f"{PUBLIC_VERSION} {{\nglobal:\n{listed(public - private)}local:\n  *;\n}};\n"
    return script + (f"{PRIVATE_VERSION} {{\n{listed(private)}}};\n" if private else "")
