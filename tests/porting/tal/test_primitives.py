"""Programs that bring their own thread package, on ?SOURCE GTHREAD."""

import re
from pathlib import Path

import pytest

SAMPLE = Path("samples/tal_package/main.tal").absolute()
PRIMITIVES = Path(__file__).parent / "subjects/primitives.tal"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("dialect", ["ptal", "tal"])
def test_the_papers_package(folder, dialect, compiler, level):
    folder.use(compiler)
    assert folder.tal("--dialect", dialect, level, SAMPLE).stderr == ""
    *lines, last = folder.run("./a.out").stdout.splitlines()
    assert lines == ["B: 5 + ... + 9 = 35", "C: 10 + ... + 40 = 775", "A: 1 + ... + 100 = 5050",
                     "the supervisor saw A end", "the Undertaker disposed of 4 threads"]
    assert re.fullmatch(r"swap areas grew [1-9]\d* times", last)


@pytest.mark.parametrize("dialect, compiler", [("ptal", "clang"), ("tal", "gcc")])
def test_each_wrapped_call(folder, dialect, compiler):
    folder.use(compiler)
    assert folder.tal("--dialect", dialect, PRIMITIVES).stderr == ""
    # A dot for each check that holds.
    assert folder.run("./a.out").stdout == "." * 82


def test_the_constants_are_those_of_c(folder):
    system = (folder.bin.parent / "share/nonstop-gthread/tal/gthread.tal").read_text()
    literals = re.findall(r"\b((?:GTS?|ST|USERSTACK)_\w+) = (%H)?(\w+?)%?D?[,;]", system)
    assert len(literals) == 26
    folder.write("same.c", "#include <gthread.h>\n#include <kmem.h>\n" + "".join(
        f'_Static_assert({name} == {"0x" * bool(base)}{digits}, "");\n'
        for name, base, digits in literals))
    folder.run(folder.bin / "nonstop-cc", "-c", "same.c")
