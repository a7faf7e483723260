"""The installed command builds resident programs without Bazel."""

from pathlib import Path

import pytest

from tests.packaging.installed import PREFIX, pkg_config, run
from tools.packaging.modules import ROOT

COMMAND = PREFIX / "bin" / "nonstop-gthread-resident"
SAMPLE = ROOT / "samples" / "resident_passes"


@pytest.mark.parametrize(("compiler", "options", "linking"), [
    ("gcc", ["-O0"], []),
    ("gcc", ["-O3", "-flto", "-D_FORTIFY_SOURCE=2", "-fdata-sections"], ["-static"]),
    ("clang-19", ["-O2", "-g", "-fcommon"], ["-no-pie"]),
])
def test_the_flag_program(compiler: str, options: list[str], linking: list[str],
                          tmp_path: Path) -> None:
    run(COMMAND, "flag", "a flag.o", *options, SAMPLE / "flag.c", cwd=tmp_path,
        env={"CC": compiler})
    flags = pkg_config("--static", "--cflags", "--libs", "nonstop-gthread-resident")
    run(compiler, *linking, SAMPLE / "host.c", "a flag.o", *flags, "-o", "host", cwd=tmp_path)
    output = run(tmp_path / "host").stdout
    assert (output.count("Pass one!"), output.count("Pass two!")) == (6, 0)


@pytest.mark.parametrize(("arguments", "cause"), [
    (["a-b", "out.o", "empty.c"], "may hold only letters"),
    (["name", "empty.c", "empty.c"], "must end in .o"),
    (["name", "out.o", "empty.c"], "has no main"),
    (["name"], "see --help"),
])
def test_bad_input(arguments: list[str], cause: str, tmp_path: Path) -> None:
    (tmp_path / "empty.c").write_text("int variable;\n")
    with pytest.raises(AssertionError, match=cause):
        run(COMMAND, *arguments, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["empty.c"]
