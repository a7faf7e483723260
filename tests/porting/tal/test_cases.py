"""Whole programs print what was worked out for them from the manuals."""

from pathlib import Path

import pytest

CASES = sorted((Path(__file__).parent / "cases").glob("*.tal"))
assert CASES


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_output(folder, case, compiler, level):
    folder.use(compiler)
    dialect = case.read_text().splitlines()[0].removeprefix("! dialect: ")
    assert folder.tal("--dialect", dialect, level, case).stderr == ""
    assert folder.run("./a.out").stdout == case.with_suffix(".expected").read_text()
