"""`tools/run bench --publish` has a place for every benchmark, and fills it."""

import shutil
from pathlib import Path

import pytest

from tools.lib.publish import HEADER, ROOT, publish


def test_every_benchmark_has_a_place() -> None:
    publish([build.parent.name for build in ROOT.glob("tests/bench/*/BUILD")
             if f'name = "{build.parent.name}"' in build.read_text()], None)
    with pytest.raises(ValueError, match="0 headings"):
        publish(["absent"], None)


def test_rows_reach_the_manual_and_the_readme(tmp_path: Path) -> None:
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    shutil.copy(ROOT / "README.md", tmp_path)
    work = "create, run and reap, swapped\t  1234 ns   +-3%"
    (tmp_path / "creating.tsv").write_text(
        f"{work}\tOther\t  2.50 us   +-0%\t0.49x\t<= 0.5 met\n"
        f"{work}\tState Threads\t   617 ns   +-1%\t2.00x\t<= 0.4 MISSED\n"
        "returned\t  96.0 %    \t\t\t\t>= 90 met\n")
    publish(["creating"], tmp_path, root=tmp_path)
    assert HEADER + """\
| create, run and reap, swapped | 1,234 ns ±3% | Other | 2.50 µs ±0% | 0.49× | ≤ 0.5 |
| | | State Threads | 617 ns ±1% | 2.00× | ≤ 0.4, **missed** |
| returned | 96.0% | | | | ≥ 90 |

## """ in (tmp_path / "docs/benchmarks.md").read_text()
    assert "| Create, run and reap | 1,234 ns | 2.00× State Threads |\n" in (
        tmp_path / "README.md").read_text()
