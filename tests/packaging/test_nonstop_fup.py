"""The installed nonstop-fup needs nothing beside it."""

import shutil
from pathlib import Path

from tests.packaging.installed import PREFIX, run


def test_a_copy_of_the_command_alone(tmp_path: Path) -> None:
    fup = shutil.copy(PREFIX / "bin/nonstop-fup", tmp_path)
    (tmp_path / "in").write_text("b\na\n")
    output = run(fup, "CREATE F, TYPE K, KEYLEN 1; LOAD ./in, F; COPY F", cwd=tmp_path,
                 env={"GUARDIAN_ROOT": str(tmp_path), "LD_LIBRARY_PATH": ""}).stdout
    assert output == "Created $DATA.WORK.F\nLoaded 2 records\na\nb\n"
