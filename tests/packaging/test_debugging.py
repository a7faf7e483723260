"""gdb, the dump, the timeline and the test kit work with the installed, optimised library."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path
from typing import Any

import pytest

from tests.packaging.installed import LIBDIR, PREFIX, compiler_for, pkg_config, run
from tools.packaging.modules import ROOT

SUBJECTS = Path(__file__).parent / "subjects"
SCRIPT = PREFIX / "share/nonstop-gthread/gdb/gthread.py"
PARKED = {"copied out": 1, "static": 2, "in place": 3}
THREE_CALLS = r"innermost.*\n.*middle.*\n.*outermost.*\n.*gthread_start"
ODD_NAME = '"},\\\né\ufffd</script>'


def build(source: Path, folder: Path, *options: str) -> Path:
    program = folder / source.stem
    static = ["--static"] if "-static" in options else []
    libraries = pkg_config(*static, "--cflags", "--libs", "nonstop-gthread")
    run(*compiler_for(source), source, *options, *libraries, "-o", program)
    return program


def attempt(*command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    """Runs a command that may fail."""
    return subprocess.run(command, env=os.environ | {"LD_LIBRARY_PATH": str(LIBDIR)} | variables,
                          capture_output=True, text=True, timeout=120, cwd=Path(command[0]).parent)


def ask_gdb(target: list[str | Path], first: list[str], commands: list[str]) -> dict[str, str]:
    """What each command writes."""
    marked = [part for command in commands for part in (r"echo @@@\n", command)]
    options = [part for command in [*first, *marked, r"echo @@@\n"] for part in ("-ex", command)]
    result = run("sh", "-c", 'exec "$@" 2>&1', "-", "gdb", "-nx", "-batch", "-iex",
                 "set debuginfod enabled off", "-x", SCRIPT, *options, *target)
    assert "Python Exception" not in result.stdout, result.stdout
    return dict(zip(commands, result.stdout.split("@@@\n")[1:]))


def check_gdb(target: list[str | Path], first: list[str], has_debug_information: bool) -> None:
    answers = ask_gdb(target, first, [
        "bt", "gthread list", "gthread list 2", "gthread bt 2", "gthread bt running",
        "gthread bt master", "gthread bt 5", "gthread bt 6", "gthread bt all",
        "gthread bt absent", "gthread bt -full 1", "gthread apply 1 99 print 1",
        *(f"gthread backtrace '{name}'" for name in PARKED),
        *(f"gthread apply '{name}' 0 print marker" for name in PARKED), "backtrace"])
    rows = [r' +master +"" +master +waiting for the threads ',
            r' +1 +"copied out" +swapped +\d+ waiting for Thread_Ready .*innermost',
            r' +2 +"static" +static +\d+ waiting for Thread_Ready .*innermost',
            r' +3 +"in place" +swapped +\d+ waiting for Thread_Ready .*innermost',
            r'\* 4 +"running" +static +\d+ running ',
            r' +5 +"new\\n" +swapped +0 ready .*outermost',
            r' +6 +"" +swapped +\d+ waiting for Thread_Ready ']
    listed = answers["gthread list"].splitlines()[1:]
    assert len(listed) == len(rows) and all(map(re.match, rows, listed)), listed
    assert answers["gthread list 2"].splitlines()[1:] == listed[:2]
    for name, number in PARKED.items():
        assert re.search(THREE_CALLS, answers[f"gthread backtrace '{name}'"]), answers
        if has_debug_information:
            assert answers[f"gthread apply '{name}' 0 print marker"].endswith(f"= {number}000\n")
    assert ("marker = 1000" in answers["gthread bt -full 1"]) == has_debug_information
    assert answers["gthread bt 2"] == answers["gthread backtrace 'static'"]
    assert re.search(r"abort.*\n.*crash", answers["gthread bt running"])
    assert " main " in answers["gthread bt master"]
    assert re.search("will start in .*outermost", answers["gthread bt 5"])
    assert re.search("#.* gthread_start", answers["gthread bt 6"])
    assert len(re.findall(THREE_CALLS, answers["gthread bt all"])) == len(PARKED)
    assert "No thread has the id or name 'absent'" in answers["gthread bt absent"]
    assert "has no frame 99" in answers["gthread apply 1 99 print 1"]
    # gdb's own view is as it was.
    assert "crash" in answers["bt"] and answers["backtrace"] == answers["bt"]


@pytest.mark.parametrize("options", ["-O0 -g", "-O2 -g", "-O2 -static"])
def test_gdb_and_the_dump_show_every_thread(options: str, tmp_path: Path) -> None:
    program = build(SUBJECTS / "parked.cc", tmp_path, *options.split())
    dump = attempt(program).stdout
    assert re.search(r'3 threads waiting .*\n.*"copied out".*"static".*"in place"\n.*'
                     + THREE_CALLS, dump), dump
    core = tmp_path / "core"
    check_gdb([program], ["run", f"gthread gcore {core}"], "-g" in options)
    check_gdb([program, core], [], "-g" in options)


@pytest.mark.parametrize("lanes", ["2", "64"])
def test_gdb_shows_threads_on_lanes(lanes: str, tmp_path: Path) -> None:
    program = build(SUBJECTS / "parked.cc", tmp_path, "-O2", "-g")
    core = tmp_path / "core"
    check_gdb([program], [f"set environment GTHREAD_LANES={lanes}", "run", f"gthread gcore {core}"],
              True)
    check_gdb([program, core], [], True)


def test_gdb_shows_a_waiting_threads_own_text(tmp_path: Path) -> None:
    program = build(SUBJECTS / "texts.cc", tmp_path, "-O0", "-g")
    [shown] = ask_gdb([program], ["run"], ["gthread bt -full 1"]).values()
    assert "running" not in shown
    for name in ("lent", "text", "view", "pointer"):
        assert re.search(name + r' ?= ?(0x\w+ )?"waiting"', shown), shown
    assert 'words = std::list = {"waiting", "waiting"}' in shown


@pytest.fixture(name="traced")
def build_traced(tmp_path: Path) -> Path:
    return build(SUBJECTS / "traced.c", tmp_path, "-O2")


def turns_in(trace: Path) -> list[dict[str, Any]]:
    return [event for event in json.loads(trace.read_bytes())["traceEvents"] if event["ph"] == "X"]


def test_the_timeline_has_every_turn_and_byte(traced: Path, tmp_path: Path) -> None:
    trace = tmp_path / "trace.json"
    trace.write_text("an older and longer trace" * 1000)
    copied = int(run(traced, "3", env={"GTHREAD_TRACE": str(trace)}).stdout)
    turns = turns_in(trace)
    story = [(turn["name"], turn["args"]["then"]) for turn in turns]
    assert story[:9] == [("master", "waits for the threads"),
                         *[(ODD_NAME, "is ready"), ("thread 2", "is ready")] * 3,
                         (ODD_NAME, "waits for time"), ("thread 2", "waits for time")]
    assert ("thread 2", "ends") in story and story[-1][0] == "master"
    assert sum(turn["args"]["bytes_copied"] for turn in turns) == copied > 12_000
    gaps = [later["ts"] - turn["ts"] - turn["dur"] for turn, later in zip(turns, turns[1:])]
    assert min(gaps) > -0.01
    assert turns[9]["ts"] - turns[7]["ts"] >= 20_000


def test_the_timeline_stops_at_its_limit(traced: Path, tmp_path: Path) -> None:
    trace = tmp_path / "trace.json"
    result = run(traced, "100000", env={"GTHREAD_TRACE": str(trace), "GTHREAD_TRACE_LIMIT": "1"})
    assert result.stderr.count("\n") == 1 and "GTHREAD_TRACE_LIMIT" in result.stderr
    assert 900_000 < trace.stat().st_size <= 1 << 20
    assert len(turns_in(trace)) > 1000


def test_the_timeline_survives_a_crash_and_a_child(traced: Path, tmp_path: Path) -> None:
    assert attempt(traced, "3", "abort", GTHREAD_TRACE="crash").returncode == -signal.SIGABRT
    assert turns_in(tmp_path / "crash")
    for mode in ("fork", "exec"):
        assert attempt(traced, "3", mode, GTHREAD_TRACE=mode).returncode == 0
        [childs] = tmp_path.glob(f"{mode}.*")
        assert {turn["pid"] for turn in turns_in(childs)} == {int(childs.suffix[1:])}
        assert sum(turn["name"] == ODD_NAME for turn in turns_in(tmp_path / mode)) == 5


def test_bad_settings_are_refused(traced: Path) -> None:
    for variable, value, words in [("GTHREAD_TRACE", "absent/trace", "No such file"),
                                   ("GTHREAD_TRACE_LIMIT", "1G", "from 1 to 65536"),
                                   ("GTHREAD_TRACE_LIMIT", "0", "from 1 to 65536"),
                                   ("GTHREAD_DUMP", "1", "USR1, USR2 or QUIT")]:
        result = attempt(traced, "1", **{variable: value})
        assert result.returncode == -signal.SIGILL
        assert all(each in result.stderr for each in (variable, value, words))


def test_the_test_kit_is_installed(tmp_path: Path) -> None:
    suite = build(ROOT / "samples/ordering_bug/ordering_bug.cc", tmp_path,
                  "-lboost_unit_test_framework")
    result = attempt(suite)
    assert re.search(r"shuffling_finds_it.*replay it with GTHREAD_SHUFFLE=\d", result.stdout)
    assert "2 failures" in result.stderr
