"""Whatever TAL is accepted, both C++ compilers accept its translation."""

import re
from pathlib import Path

import pytest

UNUSUAL = (Path(__file__).parent / "unusual.tal").read_text()
COMPILERS = {"tal": "clang++-19", "ptal": "g++"}
RESERVED = """
AND ASSERT BEGIN BY CALL CALLABLE CASE CODE DEFINE DO DOWNTO DROP ELSE END ENTRY EXTERNAL FIXED FOR
FORWARD GOTO IF INT INTERRUPT LABEL LAND LITERAL LOR MAIN NOT OF OR OTHERWISE PRIV PROC REAL
RESIDENT RETURN RSCAN SCAN STACK STORE STRING STRUCT SUBPROC THEN TO UNSIGNED UNTIL USE VARIABLE
WHILE XOR
""".split()

# Those that the kit's headers may not happen to use.
KEYWORDS = """
alignas alignof and_eq asm bitand bitor break catch char8_t char16_t char32_t co_await co_return
co_yield compl const_cast consteval constinit continue dynamic_cast export final friend import
module mutable not_eq or_eq override protected register signed switch thread_local throw try typeid
typeof union virtual volatile xor_eq
"""

# Each makes the declarations of a unit from a list of names.
ROLES = {
    "variable":
    lambda names: "PROC holder; BEGIN\n" + "".join(f"INT {name} := 1;\n"
                                                   for name in names) + "END;\n",
    "field":
    lambda names: "STRUCT holder; BEGIN\n" + "".join(f"INT {name}[0:1];\n"
                                                     for name in names) + "END;\n",
    "LITERAL":
    lambda names: "".join(f"LITERAL {name} = 1;\n" for name in names),
    "procedure":
    lambda names: "".join(f"PROC {name}(q); INT q; BEGIN {name}(q) END;\n" for name in names),
}


def compile_cpp(folder, compiler, *arguments, stdin):
    include = folder.bin.parent / "include" / "nonstop-gthread-guardian"
    return folder.run(compiler,
                      "-std=c++20",
                      "-w",
                      f"-I{include}",
                      *arguments,
                      "-xc++",
                      "-",
                      stdin=stdin).stdout


def translation(folder, name, text, dialect):
    folder.write(name, text)
    return folder.tal("--dialect", dialect, "--emit-cpp", name).stdout


@pytest.mark.parametrize("compiler", COMPILERS.values())
@pytest.mark.parametrize("dialect", COMPILERS)
def test_unusual_program(folder, dialect, compiler):
    compile_cpp(folder,
                compiler,
                "-fsyntax-only",
                stdin=translation(folder, "main.tal", UNUSUAL, dialect))


@pytest.mark.parametrize("dialect, compiler", COMPILERS.items())
@pytest.mark.parametrize("role", ROLES)
def test_every_name_of_the_headers_is_free(folder, role, dialect, compiler):
    headers = compile_cpp(folder,
                          compiler,
                          "-E",
                          "-P",
                          "-dD",
                          "-O2",
                          stdin="#include <tal/compiled.h>")
    own = translation(folder, "main.tal", UNUSUAL, dialect)
    taken = {*RESERVED, *re.findall(r"\w+", re.sub("!.*", "", UNUSUAL).upper()), "HOLDER"}
    words = set(re.findall(r"\b[A-Za-z]\w*",
                           headers + own + KEYWORDS)) | {"_Pragma", "__attribute__", "__FILE__"}

    # Names that differ only in case go in separate units. The program after them needs the kit's.
    units, spellings = {}, {}
    for word in sorted(word for word in words if word.upper() not in taken):
        spellings[word.upper()] = spellings.get(word.upper(), 0) + 1
        units.setdefault(spellings[word.upper()], []).append(word)
    assert len(units[1]) > 500
    compile_cpp(folder,
                compiler,
                "-fsyntax-only",
                "-O2",
                stdin="".join(
                    translation(folder, f"names{number}.tal", ROLES[role](names) + UNUSUAL, dialect)
                    for number, names in units.items()))
