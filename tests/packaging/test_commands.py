"""The commands in tools/ refuse bad input, and say why."""

import subprocess
from pathlib import Path

import pytest

from tools.packaging.modules import ROOT


@pytest.mark.parametrize("command, message", [
    (["run", "no such"], "there is no sample 'no such'; choose from: "),
    (["run", ""], "there is no sample ''"),
    (["run", "bench", "nothing"], "there is no benchmark 'nothing'; choose from: "),
    (["install"], "usage: tools/install [--cpu aarch64] PREFIX"),
    (["install", "a:b"], "the prefix may not contain ':'"),
    (["install", "/dev/null/prefix"], "Not a directory"),
    (["package", "absent"], "there is no folder 'absent'"),
    (["lint", "absent"], "there is no file or folder 'absent'"),
])
def test_refusal(command: list[str], message: str, tmp_path: Path) -> None:
    result = subprocess.run([ROOT / "tools" / command[0], *command[1:]], cwd=tmp_path,
                            capture_output=True, text=True)
    assert result.returncode != 0
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == []
