"""nonstop-cc stands in for cc."""

import os

import pytest

from tests.porting.cc.folder import Folder

MAIN = """\
#include <stdioh> nolist
#include "inc/defs.h (wanted)"
int twice(int);
int main(void) { printf("%d\\n", twice(N)); return 0; }
"""


def write_project(folder: Folder) -> None:
    folder.write("src/main.c", MAIN)
    folder.write("src/inc/defs.h", '#pragma section wanted\n#include "my n.h"\n')
    folder.write("src/inc/my n.h", "#define N 21\n")
    folder.write("twice.cpp", '#include <string> nolist\nextern "C" int twice(int n) {\n'
                              '  return std::stoi(std::to_string(2 * n));\n}\n')


def test_help_version_and_usage(folder: Folder) -> None:
    assert folder.cc("--help").stdout.startswith("usage: nonstop-cc")
    assert folder.cc("--version").stdout.startswith("nonstop-cc (nonstop-gthread) ")
    assert "linux" in folder.cc("-dumpmachine").stdout
    assert "no input files" in folder.cc(status=2).stderr
    folder.write("a.c", "#pragma nolist\nint main(void) { return 0; }\n")
    assert "-o needs a value" in folder.cc("a.c", "-o", status=2).stderr
    assert "--no-such" in folder.cc("--no-such", "a.c", status=2).stderr
    assert "overwrite the source" in folder.cc("a.c", "-o", "./a.c", status=2).stderr
    assert "cannot read absent.c" in folder.cc("absent.c", status=1).stderr
    folder.environment["NONSTOP_CC"] = "no-such-compiler"
    assert "cannot run no-such-compiler" in folder.cc("a.c", status=1).stderr


def test_sources_of_both_languages_in_one_command(either: Folder) -> None:
    write_project(either)
    either.write("arguments", "'src/main.c' twice.cpp\n-o \"a; b\"")
    assert either.cc("-Wall", "-Werror", "@arguments").stderr == ""
    assert either.run("./a; b").stdout == "42\n"


def test_a_makefile_with_dependency_files(either: Folder) -> None:
    write_project(either)
    either.write("Makefile", "CFLAGS = -MMD -MP -Wall -Werror\nprogram: src/main.o twice.o\n"
                             "\t$(CC) $^ -o $@\n-include src/main.d\n")
    make = ["make", f"CC={either.command}", f"CXX={either.command}"]
    assert either.run(*make).stderr == ""
    assert either.run("./program").stdout == "42\n"
    either.run(*make, "--question")
    either.write("src/inc/my n.h", "#define N 4\n")
    for built in ("src/main.o", "program"):
        os.utime(either.path / built, (1, 1))
    for source in ("src/main.c", "src/inc/defs.h"):
        os.utime(either.path / source, (0, 0))
    either.run(*make)
    assert either.run("./program").stdout == "8\n"


def test_rules_name_the_original_files(folder: Folder) -> None:
    write_project(folder)
    folder.write("b.c", "#include <cextdecs(DELAY)>\n")
    rules = folder.cc("-MM", "src/main.c", "b.c").stdout.replace("\\\n", " ").split()
    assert rules == ["main.o:", "src/main.c", "src/inc/defs.h", "src/inc/my\\", "n.h",
                     "b.o:", "b.c"]
    folder.cc("-c", "-MD", "-MP", "-MF", "rule", "-MT", "x", "b.c")
    rule = (folder.path / "rule").read_text()
    assert rule.startswith("x: ") and "cextdecs.h" in rule and "temporary" not in rule
    assert (folder.path / "b.o").exists()


def test_preprocessed_output_can_be_compiled(either: Folder) -> None:
    either.write("a.c", "#pragma nolist\n#pragma fieldalign shared2 s\n"
                        "struct s { char a; int b; };\n"
                        "int main(void) { return sizeof(struct s); }\n")
    text = either.cc("-E", "a.c").stdout
    assert '"a.c"' in text and "temporary" not in text
    either.write("b.i", text)
    either.cc("b.i")
    either.run("./a.out", status=6)


def test_standard_input_and_a_guardian_name(folder: Folder) -> None:
    text = "#include <stdlibh>\nint main(void) { return abs(-3); }\n"
    folder.cc("-x", "c", "-", stdin=text)
    folder.run("./a.out", status=3)
    folder.write("serverc", text)
    folder.cc("-c", "serverc")
    assert (folder.path / "serverc.o").exists()


@pytest.mark.parametrize("layout", ["", "#pragma fieldalign shared2"])
def test_messages_and_debug_information_name_the_original(either: Folder, layout: str) -> None:
    either.write("src/parts.h", f"#pragma section a\n\n#pragma section b\n{layout}\n"
                                "struct s { char a; struct { char b; int c; } d; };\n"
                                "static int part(void) { return WRONG; }\n")
    text = ('#include <cextdecs(DELAY, \\\n  FILE_CLOSE_)> nolist\n#include "parts.h(b)"\n'
            "#if 0\n#define READ 1\n#endif\n"
            "int main(void) {\n  return part() + WRONG + __LINE__;\n}\n")
    errors = either.errors_of(text, name="src/main.c")
    assert "src/parts.h:6:" in errors and "src/main.c:8:" in errors and "temporary" not in errors
    either.cc("-g", "-DWRONG=0", "src/main.c")
    either.run("./a.out", status=8)
    assert b"/temporary" not in (either.path / "a.out").read_bytes()
    lines = either.run("gdb", "-nx", "-batch", "-ex", "info line part", "a.out").stdout
    assert 'Line 6 of "src/parts.h"' in lines


def test_the_selectable_segment_has_room(folder: Folder) -> None:
    text = "extern char __executable_start;\nint main(void) {\n" \
           "  unsigned long at = (unsigned long)&__executable_start;\n" \
           "  return at < 0x80000 + 255 * 0x80000 || at > 0x7fffffff;\n}\n"
    assert folder.output_of(text) == ""
