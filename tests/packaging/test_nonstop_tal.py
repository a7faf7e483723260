"""The installed nonstop-tal works wherever the prefix has gone, and with other tools."""

import os
import shutil
import time
from pathlib import Path

import pytest

from tests.packaging.installed import PREFIX, pkg_config, run

GREETING = Path(__file__).parent / "subjects/greeting.tal"


def test_a_moved_installation_through_a_link(tmp_path: Path) -> None:
    moved = shutil.copytree(PREFIX, tmp_path / "moved, here", symlinks=True)
    (tmp_path / "link").symlink_to(moved / "bin/nonstop-tal")
    used = run("./link", "-MD", GREETING, "-Wl,--trace", cwd=tmp_path).stdout
    used += (tmp_path / "a.d").read_text().replace("\\ ", " ")
    assert f"{moved}/share" in used and f"{moved}/lib" in used and str(PREFIX) not in used
    assert run("./a.out", cwd=tmp_path, env={"LD_LIBRARY_PATH": ""}).stdout == "ok\n"


@pytest.mark.parametrize("dialect", ["tal", "ptal"])
def test_an_object_is_linked_by_nonstop_cc_or_by_pkg_config(dialect: str, tmp_path: Path) -> None:
    run(PREFIX / "bin/nonstop-tal", "--dialect", dialect, "-c", GREETING, cwd=tmp_path)
    for link in ([str(PREFIX / "bin/nonstop-cc"), "greeting.o"],
                 ["cc", "greeting.o", *pkg_config("--libs", "nonstop-gthread-tal")]):
        run(*link, cwd=tmp_path)
        assert run("./a.out", cwd=tmp_path).stdout == "ok\n"


def test_a_main_in_c_runs_where_tal_can_address_it(tmp_path: Path) -> None:
    (tmp_path / "unit.tal").write_text("""\
INT(32) PROC place = "place"; BEGIN INT word; RETURN $XADR(word); END;
""")
    (tmp_path / "main.c").write_text("""\
int place(void);
int main(int argc, char** argv, char** envp) { return argc != 2 || !*envp || place() <= 0; }
""")
    run(PREFIX / "bin/nonstop-tal", "-c", "unit.tal", cwd=tmp_path)
    run(PREFIX / "bin/nonstop-cc", "main.c", "unit.o", cwd=tmp_path)
    run("./a.out", "word", cwd=tmp_path)


def test_cmake_builds_tal_and_follows_its_sourced_files(tmp_path: Path) -> None:
    project = tmp_path / "a project"
    (project / "my lib").mkdir(parents=True)
    (project / "CMakeLists.txt").write_text("""\
cmake_minimum_required(VERSION 3.20)
project(consumer CXX)
find_package(nonstop-gthread REQUIRED)
add_library(unit STATIC)
target_tal_sources(unit unit DIALECT eptal INCLUDE_DIRECTORIES "my lib" TOGGLES chosen)
add_executable(program)
target_tal_sources(program "the main.tal")
target_link_libraries(program unit)
""")
    (project / "unit").write_text("""\
?SOURCE values
?IF chosen
INT(32) PROC letter; BEGIN RETURN $DBL(ascii); END;
?ENDIF chosen
""")
    (project / "the main.tal").write_text("""\
INT(32) PROC letter; EXTERNAL;
PROC put = "putchar" (c) LANGUAGE C; INT(32) c; EXTERNAL;
PROC p MAIN; BEGIN CALL put(letter); END;
""")
    values = project / "my lib/values"
    values.touch()
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={PREFIX}", cwd=project)
    for letter, age in (("a", 100), ("b", 0)):
        values.write_text(f"LITERAL ascii = {ord(letter)};\n")
        os.utime(values, (time.time() - age,) * 2)
        assert run("cmake", "--build", "build", cwd=project).stdout.count("TAL object") == (
            2 if age else 1)
        assert run(project / "build/program").stdout == letter
