"""Separate compilation, and programs that mix TAL with C."""

import pytest

SHARED = """\
BLOCK counters;
  INT .counts[0:2];
END BLOCK;
INT unblocked;
"""

LIBRARY = """\
NAME library;
BLOCK counters;
  INT .other^name[0:2] := [5, 6, 7];
END BLOCK;
INT same^word := 9;
BLOCK PRIVATE;
  INT own := 1;
END BLOCK;
INT PROC next^number(step) EXTENSIBLE;
  INT step;
BEGIN
  RETURN own := own + (IF $PARAM(step) THEN step ELSE 1) + other^name[2];
END;
"""

MAIN = """\
NAME program;
?SOURCE shared
BLOCK PRIVATE;
  INT own := 100;
END BLOCK;
?SOURCE $SYSTEM.SYSTEM.EXTDECS0 (STOP)
INT PROC next^number(step) EXTENSIBLE;
  INT step;
EXTERNAL;
PROC run MAIN;
BEGIN
  counts[2] := counts[0] + 5;
  CALL next^number;
  CALL STOP(, , , next^number(unblocked) + own);
END;
"""


@pytest.mark.parametrize("dialect, compiler", [("tal", "gcc"), ("ptal", "gcc"), ("ptal", "clang")])
def test_blocks_of_one_name_are_the_same_storage(folder, dialect, compiler):
    folder.use(compiler)
    for name, text in [("shared", SHARED), ("library.tal", LIBRARY), ("main.tal", MAIN)]:
        folder.write(name, text)
    folder.tal("--dialect", dialect, "-c", "library.tal")
    folder.tal("--dialect", dialect, "main.tal", "library.o")
    folder.run("./a.out", status=1 + 11 + 19 + 100)


def test_blocks_of_one_name_must_have_one_length(folder):
    for name, text in [("shared", SHARED.replace("0:2", "0:3")), ("library.tal", LIBRARY),
                       ("main.tal", MAIN)]:
        folder.write(name, text)
    errors = folder.tal("library.tal", "main.tal", status=1).stderr
    assert errors.startswith("shared:2:8: error: BLOCK COUNTERS has 8 bytes here")
    folder.tal("-c", "library.tal")
    errors = folder.tal("main.tal", "library.o", status=1).stderr
    assert "BLOCK COUNTERS must have one length" in errors
    assert not (folder.path / "a.out").exists()


def test_an_external_that_no_unit_defines_is_named_with_its_line(folder):
    folder.write("shared", SHARED)
    folder.write("main.tal", MAIN)
    errors = folder.tal("main.tal", status=1).stderr
    assert errors.startswith("main.tal:7:10: error: next^number is EXTERNAL, but no unit")


FOR_C = """\
INT(32) PROC c^sum = "c_sum" (a, b, f, r, text, back) LANGUAGE C;
  INT a; INT(32) b; FIXED f; REAL(64) r; STRING .text; INT PROC back;
EXTERNAL;
EXTADDR PROC malloc(size) LANGUAGE C;
  FIXED size;
EXTERNAL;
INT PROC doubled(n);
  INT n;
BEGIN
  RETURN n * 2;
END;
INT(32) PROC tal^entry = "tal_entry" (text, length);
  STRING .EXT text; INT length;
BEGIN
  INT    word := %H0102;
  STRING .bytes^of := @word '<<' 1;
  STRING .EXT heap := malloc(1000000F);
  INT(32) address := $XADR(text);
  heap ':=' text FOR length;
  @text := address + 1D;
  text := heap;
  RETURN c^sum(-1, 70000D, 5F, 0.5L0, bytes^of, doubled);
END;
INT PROC by^default(a, b) VARIABLE;
  INT a, b;
BEGIN
  RETURN $PARAM(a) * 10 + b;
END;
"""

IN_C = r"""
#include <stdio.h>
#include <threadimp.h>
int tal_entry(char* text, short length);
short by_default(unsigned mask, short a, short b) __asm__("\"BY^DEFAULT\"");
int c_sum(short a, int b, long long f, double r, const char* text, short (*back)(short)) {
  return a + b + (int)f + (int)(r * 4) + text[0] * 100 + back(10);
}
int main(void) {
  char text[] = "ab";
  const int sum = tal_entry(text, 2);
  printf("%d %s %d %d\n", sum, text, by_default(2, 0, 7), Thread_Module_Init(NULL));
}
"""


@pytest.mark.parametrize("dialect", ["tal", "ptal"])
def test_c_and_tal_call_each_other_under_a_main_in_c(folder, dialect):
    folder.write("part.tal", FOR_C)
    folder.write("main.c", IN_C)
    folder.run(folder.bin / "nonstop-cc", "-c", "main.c")
    folder.tal("--dialect", dialect, "part.tal", "main.o")
    assert folder.run("./a.out").stdout == "70126 aa 7 0\n"
    folder.tal("--dialect", dialect, "-c", "part.tal")
    folder.run(folder.bin / "nonstop-cc", "main.o", "part.o", "-o", "by_cc")
    assert folder.run("./by_cc").stdout == "70126 aa 7 0\n"
