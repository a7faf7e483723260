"""gdb, the dump and the crash report show TAL's files, lines and values."""

import re
import signal
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "subjects/debugged.tal"
LINE = {text.partition("! ")[2]: number
        for number, text in enumerate(SOURCE.read_text().splitlines(), 1)}
each_compiler = pytest.mark.parametrize("compiler", ["gcc", "clang"])


def ask_gdb(folder, *commands):
    """What each command writes."""
    options = [part for command in commands for part in ("-ex", r"echo @@@\n", "-ex", command)]
    scripts = [f"--command={script}" for script in Path("tools/gdb").absolute().glob("*.py")]
    result = folder.run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", *scripts,
                        *options, "a.out")
    assert "Python Exception" not in result.stderr, result.stderr
    return [answer.strip() for answer in result.stdout.split("@@@\n")[1:]]


@each_compiler
@pytest.mark.parametrize("dialect", ["ptal", "tal"])
def test_breaking_stepping_and_printing(folder, compiler, dialect):
    folder.use(compiler)
    assert folder.tal("-g", "--dialect", dialect, SOURCE).stderr == ""
    _, entered, _, first, second, third, inner, _, *values = ask_gdb(
        folder, "break ADD^UP", "run", f"break debugged.tal:{LINE['first']}", "continue", "step",
        "next", "step", "up", "tal-print sum", "tal-print price", "tal-print TABLE",
        "tal-print part", "tal-print Part.Unit^Cost", "tal-print shown")
    assert "UP (n=3) at " in entered
    for answer, mark in [(first, "first"), (second, "second"), (third, "third"), (inner, "twice")]:
        assert answer.endswith(f"! {mark}")
    table, part, cost, shown = values[2:]
    assert values[:2] == ["$1 = 6", "$2 = -1.25"]
    assert table == "$3 = {[1] = 5, [2] = -6, [3] = 7}"
    assert re.search(r'name = "bolt",.* unit_cost = -2.50, count = 70000, weight = 1.5', part)
    assert (cost, shown) == ("$5 = -2.50", "$6 = {[0] = 8, [1] = 9}")


@each_compiler
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_backtraces_name_tal_lines(folder, compiler, level):
    folder.use(compiler)
    folder.tal(level, SOURCE)
    waiting = rf"(?s)debugged\.tal:{LINE['waits']}\b.*debugged\.tal:{LINE['calls']}\b"
    report = folder.run("./a.out", status=-signal.SIGSEGV).stderr
    dump, _, crash = report.partition("overflow")
    assert re.search(waiting, dump)
    assert re.search(rf"DESCEND .* at debugged\.tal:{LINE['recurs']}\b", crash)
    assert re.search(waiting, ask_gdb(folder, "run", "gthread bt 1")[1])
