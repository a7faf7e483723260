"""nonstop-tal's command line, as make and a shell use it."""

import os

import pytest

MAIN = """\
INT(32) PROC letter; EXTERNAL;
PROC put = "putchar" (c) LANGUAGE C; INT(32) c; EXTERNAL;
PROC p MAIN; BEGIN CALL put(letter); END;
"""
UNIT = "?SOURCE values\nINT(32) PROC letter; BEGIN RETURN ascii; END;\n"


@pytest.fixture
def project(folder):
    folder.write("the main.tal", MAIN)
    folder.write("unit", UNIT)
    folder.write("my #lib/values", "LITERAL ascii = 97D;\n")
    return folder


def test_units_objects_and_archives(project):
    project.tal("-O0", "-c", "-I", "my #lib", "the main.tal", "unit")
    project.run("ar", "rc", "libunit.a", "unit.o")
    for files in (["the main.o", "unit.o"], ["the main.o", "libunit.a"],
                  ["-L.", "-lunit", "the main.o"], ["the main.tal", "unit", "-Imy #lib"]):
        project.tal(*files, "-o", "-a program")
        assert project.run("./-a program").stdout == "a"
        (project.path / "-a program").unlink()


def test_make_follows_sourced_files(project):
    project.write("Makefile", f"""\
unit.o: unit
\t'{project.bin}/nonstop-tal' -MD -c -I 'my #lib' unit
-include unit.d
""")
    project.run("make", "-r")
    project.run("make", "-r", "--question")
    built = (project.path / "unit.o").stat().st_mtime
    os.utime(project.path / "my #lib/values", (built + 1, built + 1))
    project.run("make", "-r", "--question", status=1)
    (project.path / "my #lib/values").unlink()
    project.write("unit", "LITERAL alone = 1;\n")
    project.run("make", "-r")
    assert "values" not in (project.path / "unit.d").read_text()


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "no file is given"),
    (["--dialect", "cobol", "unit"], 2, "there is no dialect 'cobol'"),
    (["--fast", "unit"], 2, "unknown option --fast"),
    (["unit", "-o"], 2, "-o needs a value"),
    (["-c", "--emit-cpp", "unit"], 2, "not both"),
    (["-c", "unit", "the main.tal", "-o", "out"], 2, "one file at a time"),
    (["unit", "-o", "./unit"], 2, "would overwrite the input"),
    (["-c", "-Imy #lib", "unit", "-o", "my #lib/values"], 2, "would overwrite the input"),
    (["absent"], 1, "cannot read absent"),
    (["unit"], 1, "unit:1:9: error: "),
    (["-Imy #lib", "unit"], 1, "no procedure is MAIN"),
    (["the main.tal"], 1, "the main.tal:1:"),
])
def test_a_refusal_changes_nothing(project, arguments, status, message):
    def files():
        return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}

    before = files()
    assert message in project.tal(*arguments, status=status).stderr
    assert files() == before


@pytest.mark.parametrize("arguments", [["-c", "unit"], ["--emit-cpp", "unit"],
                                       ["the main.tal", "-labsent"]])
def test_a_failure_removes_the_old_output(project, arguments):
    project.write("out", "stale")
    project.tal(*arguments, "-o", "out", status=1)
    assert not (project.path / "out").exists()


def test_help_and_version(folder):
    assert folder.tal("--help").stdout.startswith("usage: nonstop-tal")
    assert folder.tal("--version").stdout.startswith("nonstop-tal (nonstop-gthread) ")
