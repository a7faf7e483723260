"""Each rule of the language, in programs that check themselves."""

import re
import signal
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "programs"
RUNS = [(program, dialect) for program in sorted(FOLDER.glob("*.tal"))
        for dialect in program.read_text().splitlines()[0].split()[2:]]
assert RUNS


@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("clang", "-O0")])
@pytest.mark.parametrize("program, dialect", RUNS, ids=[f"{p.stem}-{d}" for p, d in RUNS])
def test_program(folder, program, dialect, compiler, level):
    folder.use(compiler)
    folder.tal("--dialect", dialect, level, program)
    assert folder.run("./a.out").stdout == "ok"


@pytest.mark.parametrize("dialect, compiler", [("tal", "gcc"), ("ptal", "gcc"), ("ptal", "clang"),
                                               ("eptal", "clang")])
def test_traps_name_their_line_and_only_where_the_dialect_has_them(folder, dialect, compiler):
    source = FOLDER / "traps"
    folder.use(compiler)
    folder.tal("--dialect", dialect, source)
    marks = [(number, found) for number, line in enumerate(source.read_text().splitlines(), 1)
             if (found := re.search(r" ! (\w) ([a-z ]+): (.*)", line))]
    assert len(marks) == 15
    for number, found in marks:
        letter, dialects, message = found.groups()
        if dialect not in dialects.split():
            folder.run("./a.out", stdin=letter)
            continue
        first = folder.run("./a.out", stdin=letter, status=-signal.SIGILL).stderr.splitlines()[0]
        assert first.startswith(f"TAL trap: {message}") and first.endswith(f"{source}:{number}")
