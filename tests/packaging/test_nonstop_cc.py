"""The installed nonstop-cc finds its headers and libraries wherever the prefix has gone."""

import shutil
from pathlib import Path

from tests.packaging.installed import PREFIX, run


def test_a_moved_installation_through_a_link(tmp_path: Path) -> None:
    moved = shutil.copytree(PREFIX, tmp_path / "moved, $here", symlinks=True)
    (tmp_path / "link").symlink_to(moved / "bin/nonstop-cc")
    (tmp_path / "a.c").write_text("""\
#include <cextdecs(FILE_CLOSE_)> nolist
#include <threadimp.h>
int main(void) { return Thread_Module_Init(0) || FILE_CLOSE_(9) != 16; }
""")
    for option in ("-O2", "-static"):
        used = run("./link", "-MD", "a.c", "-Wl,--trace", option, cwd=tmp_path).stdout
        used += (tmp_path / "a.d").read_text().replace("\\ ", " ")
        assert str(moved) in used and str(PREFIX) not in used
        run("./a.out", cwd=tmp_path, env={"LD_LIBRARY_PATH": ""})
