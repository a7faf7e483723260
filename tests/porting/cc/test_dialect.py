"""Includes, pragmas, keywords, and the names of Guardian's procedures."""

from collections.abc import Callable

import pytest

from tests.porting.cc.folder import Folder

PROGRAM = """\
#pragma nolist
#pragma page "It's a title"
#pragma COLUMNS 79
#pragma nowarn(107, 770), list
#pragma push list
#pragma extensions
#include <stdio.h> nolist
#include <STRINGH>
#include < stdlibh > NOLIST
#include <cextdecs.h (FILE_OPEN_, \\
                      file_close_, /* unused: */ NO_SUCH_CALL_)> nolist
#include <cextdecs(FILE_GETINFO_)>
#include "$system.zsysdefs.zsysc (filename_constant)"
#include "LONGNAMH(one, THREE)"
#pragma pop list
#if !__TANDEM || !_GUARDIAN_TARGET || !_TANDEM_SOURCE || !__INT32 || _TANDEM_ARCH_ != 3
#error
#endif
_lowmem short _near *near_one;
_cspace const char _far *far_one = "x";
int main(void) {
  short file, error;
  char name[ZSYS_VAL_LEN_FILENAME] = "$RECEIVE", two = 2;
  FILE_OPEN_(name, (short)strlen(name), &file, , , , 1);
  FILE_GETINFO_(file, &error);
  printf("%d %d %d %d\\n", file, error, FILE_CLOSE_(file), one + two + three);
  return EXIT_SUCCESS;
}
"""
SECTIONED = """\
#error before the first section
#pragma section one
enum { one = 1 };
#pragma section two
enum { two = 20 };
/*
#pragma section three
*/
#error in the second section
#pragma SECTION Three
enum { three = 3 };
"""


@pytest.mark.parametrize("name", ["main.c", "main.cpp"])
def test_the_dialect_draws_no_warning(either: Folder, name: str) -> None:
    either.write("longname.h", SECTIONED)
    assert either.output_of(PROGRAM, name=name) == "0 0 0 6\n"


@pytest.mark.parametrize("save", [
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: text.replace(b"\n", b"\r"),
    lambda text: b"\xef\xbb\xbf" + text,
    lambda text: text.rstrip(),
    lambda text: text + b"\x1a",
    lambda text: b"/* caf\xe9 */\n\f\n" + text.replace(b" ", b"\t"),
    lambda text: text.replace(b"\n", b"   \n").replace(b"#", b" # "),
], ids=["crlf", "cr", "bom", "no-newline", "control-z", "latin-1", "blanks"])
def test_files_as_they_are_saved(folder: Folder, save: Callable[[bytes], bytes]) -> None:
    folder.write("longname.h", save(SECTIONED.encode()))
    assert folder.output_of(save(PROGRAM.encode())).split() == ["0", "0", "0", "6"]


@pytest.mark.parametrize("line, message", [
    ('#include "a.h(absent)"', "a.h has no section absent"),
    ('#include "a.h()"', "the section list is empty"),
    ('#include "wide.h"', "wide.h is in UTF-16"),
    ("#include <messageh>", "messageh could be message1.h or message2.h"),
    ('#include "message3.h" nolist', "message3.h: No such file"),
])
def test_a_faulty_include_matters_only_if_it_is_reached(
        folder: Folder, line: str, message: str) -> None:
    for name in ("a.h", "message1.h", "message2.h"):
        folder.write(name, "")
    folder.write("wide.h", "int x;".encode("utf-16"))
    errors = folder.errors_of(f"#ifndef SKIP\n{line}\n#endif\n", "-c", "-I.")
    assert "main.c:2:" in errors and message in errors
    assert folder.cc("-c", "-I.", "-DSKIP", "main.c").stderr == ""


def test_headers_that_include_each_other(folder: Folder) -> None:
    folder.write("lib/a.h", '#pragma once\n#include "b.h" nolist\nenum { a = 1 };\n')
    folder.write("lib/b.h", '#pragma once\n#include <a.h>\n#include "../lib/c.h"\n')
    folder.write("lib/c.h", "#pragma once\nenum { c = 2 };\n")
    folder.write("d.h", "#pragma fieldalign shared2 d\nstruct d { char a; int b; };\n")
    text = '#include <c.h>\n#include <a.h>\n#include <b.h>\n#define D "d.h"\n#include D\n' \
           "int main(void) { return a + c + sizeof(struct d) - 9; }\n"
    assert folder.output_of(text, "-I", "lib") == ""


OWN_NAMES = """\
#include <stdio.h>
#define WRITE 1
static int STOP(void) { return 2; }
#include <cextdecs>
#define REPLY 3
#ifndef __TANDEM
short FILE_CLOSE_(short file) { return 0; }
#endif
enum { OPEN = 4 };
static int READ(int a, int b) { return a + b; }
struct { int (*CANCEL)(int, int); } table = {READ};
int main(void) {
  int sum = WRITE + STOP() + REPLY + OPEN + READ(5, 6) + table.CANCEL(7, 8);
  printf("%d %d\\n", sum, FILE_CLOSE_(9));
  return 0;
}
"""


def test_a_program_keeps_its_own_names(either: Folder) -> None:
    assert either.output_of(OWN_NAMES) == "36 16\n"


def test_a_list_leaves_the_other_names_free(folder: Folder) -> None:
    text = "#include <cextdecs(FILE_CLOSE_)>\n#if defined READ || defined FILE_OPEN_\n#error\n" \
           "#endif\nint DELAY;\nint main(void) { return FILE_CLOSE_(9) - 16; }\n"
    assert folder.output_of(text) == ""


@pytest.mark.parametrize("include, call, message", [
    ("<cextdecs(NO_SUCH_CALL_)>", "NO_SUCH_CALL_(, 1)", "call NO_SUCH_CALL_ is absent"),
    ("<cextdecs>", "NO_SUCH_CALL_(1)", "NO_SUCH_CALL_"),
])
def test_an_absent_procedure_fails_by_name(
        either: Folder, include: str, call: str, message: str) -> None:
    assert message in either.errors_of(f"#include {include}\nint main(void) {{ return {call}; }}\n")


def test_a_program_may_supply_an_absent_procedure(folder: Folder) -> None:
    text = "#include <cextdecs(NO_SUCH_CALL_)>\nshort NO_SUCH_CALL_(short n) { return n; }\n" \
           "int main(void) { return NO_SUCH_CALL_(0); }\n"
    assert folder.output_of(text) == ""


ATTRIBUTES = """\
#include <stdio.h>
#define OMIT /**/
_tal _alias("Add^One") int add_one(int);
#pragma function minus (alias("abs"))
int minus(int);
_extensible int sum(int a, const char *b, int c);
int main(void) {
  printf("%d %d ", add_one(1), minus(-3));
  printf("%d %d %d %d\\n", sum(), sum(0), sum(OMIT, "", sum(, , 5)), sum(1, , ));
  return 0;
}
int sum(int a, const char *b, int c) {
  return (_arg_present(a) ? a + 100 : 0) + (_arg_present(b) ? *b + 10 : 0) + c;
}
"""


def test_link_names_and_omitted_arguments(either: Folder) -> None:
    either.write("other.c", '_alias("Add^One") int other(int n) { return n + 1; }\n')
    assert either.output_of(ATTRIBUTES, "other.c") == "2 3 0 100 15 101\n"
    assert " T Add^One" in either.run("nm", "a.out").stdout


def test_nonstops_headers(either: Folder) -> None:
    text = """\
#include <tnsint.h>
#include <tnsinth>
#include <derror.h>
#include <dlaunch.h>
#include <stdio.h>
int main(void) {
  process_launch_parms_def parms = P_L_DEFAULT_PARMS_;
  __uint32_t all = (__uint32_t)(__int32_t)-1;
  printf("%u %d %d %d %d %d\\n", all, FEEOF, FETIMEDOUT, parms.length == sizeof parms,
         parms.nowait_tag, parms.jobid);
  return 0;
}
"""
    assert either.output_of(text, "-std=c89", "-pedantic") == "4294967295 1 40 1 -1 -1\n"
