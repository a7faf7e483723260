"""Bad source gets messages that name the place and the cause, and no output."""

import resource
import shutil
from pathlib import Path

import pytest

REJECTED = Path(__file__).parent / "rejected"
PROGRAMS = sorted(REJECTED.glob("*.tal"))
assert PROGRAMS


def in_procedure(statements, declarations=""):
    return f"PROC p;\nBEGIN\nINT a;\n{declarations}\n{statements}\nEND;\n"


def only_error(messages):
    [error] = [line for line in messages.splitlines() if ": error: " in line]
    return error


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_exact_messages(folder, program):
    shutil.copytree(REJECTED, folder.path, dirs_exist_ok=True)
    dialect = program.read_text(encoding="utf-8").splitlines()[0].removeprefix("! dialect: ")
    result = folder.tal("--dialect", dialect, program.name, "-o", "out", status=1)
    assert result.stderr == program.with_suffix(".expected").read_text(encoding="utf-8")
    assert not (folder.path / "out").exists()


REFUSED = [
    ("CODE", in_procedure("CODE (PUSH %711; LDI 1)")),
    ("STACK", in_procedure("STACK 1, 2")),
    ("STORE", in_procedure("STORE a")),
    *[(name, in_procedure(f"a := {name}")) for name in ("$RP", "$USERCODE", "$SWITCHES")],
    *[(name, in_procedure(f"a := {name}(a)"))
      for name in ("$AXADR", "$BOUNDS", "$CHECKSUM", "$ATOMIC_ADD")],
    *[(name, in_procedure(f"CALL {name}(a)"))
      for name in ("$EXECUTEIO", "$LOCKPAGE", "$STACK_ALLOCATE")],
    *[(base, in_procedure("b := 1", f"INT b = {base} + 1;"))
      for base in ("'L'", "'S'", "'SG'", "'SGX'")],
    *[(dot, in_procedure("b := 1", f"INT {dot} b;")) for dot in (".SG", ".SGX", ".EXT64")],
    *[(word, f"PROC p {word};\nBEGIN\nEND;") for word in ("INTERRUPT", "PRIV", "CALLABLE")],
    ("@ of a label", in_procedure("here: a := @here")),
    ("@ of a subprocedure", in_procedure("a := @s", "SUBPROC s; BEGIN END;")),
    ("arithmetic on a procedure's address", in_procedure("a := @p '+' 1")),
    ("stack marker", in_procedure("", "INT marker = a - 2;")),
    ("stack marker", "PROC p(a) VARIABLE;\nINT a;\nBEGIN\nINT mask = a + 1;\nEND;"),
    ("ARMTRAP", "?SOURCE $SYSTEM.SYSTEM.EXTDECS0 (ARMTRAP)\n" + in_procedure("CALL ARMTRAP(0, 0)")),
    *[(f"LANGUAGE {name}", f"PROC p LANGUAGE {name}; EXTERNAL;")
      for name in ("COBOL", "FORTRAN", "PASCAL")],
    ("EXEC SQL", in_procedure("EXEC SQL SELECT n INTO :a FROM t")),
    ("EXEC SQL", "EXEC SQL BEGIN DECLARE SECTION;\nINT a;\nEXEC SQL END DECLARE SECTION;\n"),
    *[(line.split()[0], line) for line in ("?SQL", "?RP 1", "?DECS 1", "?__EXT64")],
]


@pytest.mark.parametrize("name, text", REFUSED, ids=[name for name, _ in REFUSED])
def test_refused_by_name(folder, name, text):
    errors = [line for line in folder.errors_of(text, "tal").splitlines() if ": error: " in line]
    assert errors and all(name in error and "not supported" in error for error in errors)


def test_only_what_is_compiled_is_refused(folder):
    folder.write(
        "main.tal", "DEFINE unused = CODE (NOP) #;\nPROC kernel PRIV, CALLABLE; EXTERNAL;\n" +
        in_procedure("?IFNOT PTAL\nSTACK $RP;\n?ENDIF PTAL"))
    assert folder.tal("--emit-cpp", "main.tal").stderr == ""


def names(count):
    return ", ".join(f"n{number}\n" for number in range(count))


def defines(count, copies):
    return "DEFINE d0 = ; #;\n" + "".join(f"DEFINE d{n + 1} = {f'd{n} ' * copies}#;\n"
                                          for n in range(count))


HUGE = 100_000
PAST_LIMITS = {
    "circular source": ("?SOURCE main", "sources itself: ?SOURCE nests at most 7 deep"),
    "lines": ("?IF 1" + "\n" * 4_000_001, "at most 4000000 lines"),
    "string": (f'STRING s[0:200] :=\n"{"x" * 128}";', "at most 127 characters"),
    "DEFINE parameters": (f"DEFINE d({names(32)}) = #;", "at most 31 parameters"),
    "DEFINE argument": ("DEFINE d(x) = #; d(" + "1\n" * 501 + ");", "within 500 tokens"),
    "recursive DEFINE": ("DEFINE x = y #, y = x #; x;", "is recursive"),
    "DEFINE applied to itself": ("DEFINE d(x) = x(x) #; d(d);", "DEFINE"),
    "DEFINE depth": (defines(201, 1) + "d201", "nest at most 200 deep"),
    "doubling DEFINEs": (defines(60, 2) + "d60", "more than 100000 tokens"),
    "many large DEFINEs": (defines(14, 2) + "d14\n" * HUGE, "at most 100 times as long"),
    "parentheses": (in_procedure("a := " + "(\n" * HUGE), "nest at most 200 deep"),
    "indexes": (in_procedure("a := " + "a[\n" * HUGE), "nest at most 200 deep"),
    "blocks": (in_procedure("BEGIN\n" * HUGE), "nest at most 200 deep"),
    "assignments": (in_procedure("a :=\n" * HUGE), "nest at most 200 deep"),
    "lists": ("INT a[0:1] := " + "[\n" * HUGE, "nest at most 200 deep"),
    "structures": ("STRUCT s; BEGIN\n" * HUGE, "nest at most 200 deep"),
    "operators": (in_procedure("a := a" + " + a\n" * HUGE), "1000"),
    "ELSE IFs": (in_procedure("IF a THEN ELSE\n" * HUGE), "at most 1000 ELSE IFs"),
    "brackets in the output": (in_procedure("a := a" + " XOR a\n" * 300), "too many operations"),
    "formals": (f"PROC p({names(33)}); EXTERNAL;", "at most 32 parameters"),
    "places": ("FIXED(20) f;", "-19 to 19"),
    "structure": ("STRUCT s; BEGIN INT a[0:16383]; END;", "at most 32767 bytes"),
    "variable": ("STRING .EXT s[0:2000000000D];", "at most 127 MiB"),
    "block":
    ("".join(f"STRING .EXT s{n}[0:120000000D];\n" for n in range(5)), "at most 536870912 bytes"),
    "constant list": ("INT a[0:1] := 30000 * [30000 * [30000 * [1]]];", "at most 1048576 bytes"),
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_limit_is_met_at_once(folder, limit):
    text, message = PAST_LIMITS[limit]
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    assert message in only_error(folder.errors_of(text))
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before < 20


def test_errors_and_warnings_end(folder):
    messages = folder.errors_of("?UNHEARD\n" * 1000 + in_procedure("a := 1D;\n" * 1000))
    assert (messages.count(": warning: "), messages.count(": error: ")) == (200, 50)
    assert messages.endswith("stopping after 50 errors\n")


def test_text_past_the_last_column_draws_a_warning(folder):
    folder.write("main.tal", "INT a;".ljust(132) + "INT b;")
    assert "main.tal:1:133: warning: text past column 132" in folder.tal("--emit-cpp",
                                                                         "main.tal").stderr


def test_endless_file(folder):
    assert "larger than the limit of 64 MiB" in folder.tal("--emit-cpp", "/dev/zero",
                                                           status=1).stderr


@pytest.mark.parametrize("data, message", [("INT a;".encode("utf-16"), "UTF-16"),
                                           (b"\0\1\0\2INT", "EDIT file")])
def test_file_that_is_not_text(folder, data, message):
    assert message in folder.errors_of(data)
