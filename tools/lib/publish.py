"""publish.py NAME...                checks that docs/benchmarks.md has a place for each benchmark
publish.py --from FOLDER NAME...  puts their results there, and the headlines in the README

A benchmark's place is the first table under the heading that ends with its name, as in
"## Timers: `timers`". FOLDER holds the rows of each in NAME.tsv, and the chart.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADER = "| Work | Ours | Peer | Theirs | Ratio | Target |\n|---|--:|---|--:|--:|---|\n"

# The README's words for a row, and its work and peer in docs/benchmarks.md.
HEADLINES = [
    ("Yield between 2 static threads", "static yield, 2 threads", "Boost.Fiber"),
    ("Yield among 100 static threads", "static yield, 100 threads", "Boost.Fiber"),
    ("The same, saving floating-point control as the peer does",
     "static yield, 100 threads, float", "Boost.Fiber"),
    ("Yield among 100 swapped threads, 64 B live",
     "swapped yield, 100 threads, 64 B", "State Threads"),
    ("The same with 4 KiB live", "swapped yield, 100 threads, 4096 B", "State Threads"),
    ("Yield among 16 with 4 KiB live, on 64 lanes",
     "yield on 64 lanes, 16 threads, 4096 B", "State Threads"),
    ("Hand-off with a timeout", "timed hand-off beside 10,000 sleepers", "State Threads"),
    ("Semaphore hand-off", "semaphore hand-off", "State Threads"),
    ("Create, run and reap", "create, run and reap, swapped", "State Threads"),
    ("A waiting thread with 64 B live", "whole thread, 64 B live", "State Threads"),
    ("An idle HTTP connection", "user memory per idle connection", "Boost.Asio"),
]


def typeset(cell: str) -> str:
    """A figure, ratio or verdict as the harness prints it, in the manual's form."""
    cell = re.sub(r"^\d{4,}", lambda digits: f"{int(digits[0]):,}", cell.strip())
    for plain, fine in [(r"\+-", " ±"), (" +", " "), ("<=", "≤"), (">=", "≥"), (r"\bus\b", "µs"),
                        (r"(?<=\d)x$", "×"), (" %", "%"), (" met$", ""),
                        (" MISSED$", ", **missed**")]:
        cell = re.sub(plain, fine, cell)
    return cell


def line(*cells: str) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells) + "\n"


def table(rows: str) -> str:
    text, previous = HEADER, None
    for row in rows.splitlines():
        work, ours, peer, *rest = row.split("\t")
        first = ("", "") if peer and previous == (work, ours) else (work, typeset(ours))
        text += line(*first, peer, *map(typeset, rest))
        previous = (work, ours)
    return text


def replace_table(page: str, heading: str, new: str) -> str:
    """Replaces the first table in the one section whose heading matches."""
    found = list(re.finditer(rf"(?m)^#+ {heading}\n(?:[^#|\n].*\n|\n)*((?:\|.*\n)+)", page))
    if len(found) != 1:
        raise ValueError(f"{len(found)} headings with a table match '{heading}', and one must")
    return page[:found[0].start(1)] + new + page[found[0].end(1):]


def headlines(page: str) -> str:
    """They come from the page and not from the run, which may have been of some benchmarks only."""
    figures = {}
    work = ours = ""
    for cells in re.findall(r"(?m)^\|" + r" *(.*?) *\|" * 6 + "$", page):
        if cells[0]:
            work, ours = cells[:2]
        figures[work, cells[2]] = (ours.partition(" ±")[0], f"{cells[4]} {cells[2]}")
    text = "| Work | Cost | Against |\n|---|---|---|\n"
    for words, work, peer in HEADLINES:
        if (work, peer) not in figures:
            raise ValueError(f"the README needs the row '{work}' against {peer}")
        text += line(words, *figures[work, peer])
    return text


def machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    kernel = ".".join(platform.release().split(".")[:2])
    compiler = subprocess.check_output([os.environ.get("CC", "gcc"), "--version"], text=True)
    return (f"Measured on: {len(os.sched_getaffinity(0))} cores of {processor}, Linux {kernel}, "
            f"{compiler.splitlines()[0]}.")


def publish(names: list[str], results: Path | None, root: Path = ROOT) -> None:
    manual, readme = root / "docs/benchmarks.md", root / "README.md"
    page = manual.read_text()
    for name in names:
        if name != "chart":
            rows = (results / f"{name}.tsv").read_text() if results else ""
            page = replace_table(page, f".*: `{name}`", table(rows))
    if results is None:
        return
    page = re.sub(r"(?m)^Measured on: .*", lambda _: machine(), page)
    manual.write_text(page)
    if "chart" in names:
        shutil.copyfile(results / "bench-chart.svg", root / "docs/chart.svg")
    readme.write_text(replace_table(readme.read_text(), "Figures", headlines(page)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--from", dest="results", type=Path)
    parser.add_argument("names", nargs="+")
    arguments = parser.parse_args()
    try:
        publish(arguments.names, arguments.results)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot publish: {error}")
