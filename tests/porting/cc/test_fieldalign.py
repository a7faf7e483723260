"""#pragma fieldalign, against a model of NonStop's rules that shares nothing with the product."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field

import pytest

from tests.porting.cc.folder import Folder

SCALARS = {"char": 1, "unsigned char": 1, "text_def": 3, "short": 2, "int": 4, "long long": 8,
           "double": 8, "enum colour": 4}
CHARS = {"char", "unsigned char", "text_def"}
PREAMBLE = """\
#include <stddef.h>
#include <stdio.h>
#include <string.h>
typedef char text_def[3];
enum colour { red, green, three = 3 };
static void show(const void *start, size_t size) {
  const unsigned char *bytes = (const unsigned char *)start;
  unsigned short word;
  size_t at = 0;
  while (at < size && !bytes[at]) ++at;
  memcpy(&word, bytes + at / 2 * 2, 2);
  printf("%d:%d\\n", (int)(at / 2 * 2), word);
}
"""


@dataclass
class Record:
    keyword: str
    mode: str
    tag: str = ""
    members: list[Member] = field(default_factory=list)


@dataclass
class Member:
    name: str
    type: str | Record
    count: int = 0
    bits: int = 0


def even(offset: int) -> int:
    return offset + offset % 2


def may_be_odd(member: Member, mode: str) -> bool:
    if member.bits or not isinstance(member.type, Record):
        return not member.bits and member.type in CHARS
    inner = member.type
    leading = inner.members if inner.keyword == "union" else inner.members[:1]
    return mode == "shared2" and not inner.tag and all(may_be_odd(m, mode) for m in leading)


def place(record: Record, start: int, path: str, places: dict[str, int | str]) -> int:
    """Notes where each member lies, and returns the offset of the end."""
    offset = end = start
    free_bits = 0
    for member in record.members:
        name = path + member.name
        if record.keyword == "union":
            offset, free_bits = start, 0
        if member.bits:
            if member.bits > free_bits:
                offset, free_bits = even(offset) + 2, 16
            free_bits -= member.bits
            places[name] = f"{offset - 2}:{1 << free_bits}"
        else:
            free_bits = 0
            is_odd = may_be_odd(member, record.mode)
            offset = offset if is_odd else even(offset)
            places[name] = offset
            for index in range(member.count or 1):
                if isinstance(member.type, Record):
                    element = f"{name}[{index}]." if member.count else f"{name}."
                    offset = place(member.type, offset, element, places)
                    offset = offset if is_odd else even(offset)
                else:
                    offset += SCALARS[member.type]
        end = max(end, offset)
    return end


def random_record(rng: random.Random, mode: str, names: Iterator[str], earlier: list[Record],
                  depth: int = 0) -> Record:
    record = Record(rng.choice(["struct", "struct", "struct", "union"]), mode)
    for _ in range(rng.randint(1, 6 - depth)):
        member = Member(next(names), rng.choice([*SCALARS, *sorted(CHARS)]),
                        rng.choice([0, 0, 1, 2, 3]))
        kind = rng.random()
        if kind < 0.25 and depth < 3:
            member.type = inner = random_record(rng, mode, names, earlier, depth + 1)
            # C has no array whose elements differ.
            if may_be_odd(member, mode) and any(m.type not in sorted(CHARS) for m in inner.members):
                member.count = 0
        elif kind < 0.3 and earlier:
            member.type = rng.choice(earlier)
        elif kind < 0.45:
            record.members += [Member(next(names), rng.choice(["unsigned", "unsigned short"]),
                                      bits=rng.randint(1, 11)) for _ in range(rng.randint(1, 3))]
            continue
        record.members.append(member)
    return record


def source_of(record: Record, rng: random.Random) -> str:
    text, previous = f"{record.keyword} {record.tag} {{", None
    for member in record.members:
        kind = member.type
        if isinstance(kind, Record):
            kind = f"{kind.keyword} {kind.tag}" if kind.tag else source_of(kind, rng)
        if kind == previous and rng.random() < 0.7:
            text = text[:-1] + ", "
        else:
            text += rng.choice(" \n") + kind + " "
        bound = rng.choice(["three", "sizeof(text_def)"]) if member.count == 3 else member.count
        text += member.name + (f"[{bound}]" if member.count else "")
        text += f" : {member.bits};" if member.bits else ";"
        previous = kind
    return text + " }"


@pytest.mark.parametrize("seed, name", [(1, "main.c"), (2, "main.cpp")])
def test_random_structures(either: Folder, seed: int, name: str) -> None:
    rng = random.Random(seed)
    names = (f"m{number}" for number in itertools.count())
    records: list[Record] = []
    text, body, expected = PREAMBLE, "", []
    for number in range(150):
        mode = rng.choice(["shared2", "shared2", "cshared2"])
        record = random_record(rng, mode, names, records[:8])
        record.tag = f"r{number}"
        records.append(record)
        kind = f"{record.tag}_def"
        text += f"#pragma fieldalign {record.mode} {record.tag}\n"
        text += f"typedef {source_of(record, rng)} {kind};\n"
        places: dict[str, int | str] = {}
        expected.append(f"{kind} {even(place(record, 0, '', places))}")
        body += f'printf("{kind} %d\\n", (int)sizeof({kind}));\n'
        for path, where in list(places.items())[:40]:
            expected.append(f"{path} {where}")
            if isinstance(where, int):
                body += f'printf("{path} %d\\n", (int)offsetof({kind}, {path}));\n'
            else:
                body += f"{{ static {kind} v; v.{path} = 1; "
                body += f'printf("{path} "); show(&v, sizeof v); }}\n'
    output = either.output_of(f"{text}int main(void) {{\n{body}return 0;\n}}\n", name=name)
    assert output.splitlines() == expected


def sizes(folder: Folder, text: str, *expressions: str, name: str = "main.c") -> list[int]:
    prints = "".join(f'printf("%d ", (int)({each}));' for each in expressions)
    program = f"#include <stddef.h>\n#include <stdio.h>\n{text}\nint main(void) {{ {prints} }}\n"
    return list(map(int, folder.output_of(program, name=name).split()))


def test_the_default_is_saved_and_spares_the_system(either: Folder) -> None:
    text = """\
#pragma push fieldalign
#pragma FIELDALIGN SHARED2
#include <poll.h>
#include <sys/time.h>
#include <zsysc>
typedef struct { char a; struct { char b; short c; } s; } inner;
struct held { char a; zsys_ddl_phandle_def handle; struct pollfd poll; };
#pragma fieldalign auto native
struct native { char a; int b; };
#pragma pop fieldalign
struct after { char a; int b; };
#pragma fieldalign shared8 wide
struct wide { short a; char filler[6]; long long b; };
"""
    assert sizes(either, text, "offsetof(inner, s.b)", "offsetof(inner, s.c)", "sizeof(inner)",
                 "offsetof(struct held, poll)", "sizeof(struct native)", "sizeof(struct after)",
                 "offsetof(struct wide, b)",
                 "__alignof__(struct timeval)") == [1, 2, 4, 22, 8, 8, 8, 8]


def test_a_class(either: Folder) -> None:
    text = """\
#include <cstdint>
#include <utility>
namespace app {
using byte = std::uint8_t;
#pragma fieldalign shared2 Record
class Record {
 public:
  Record() : a{1}, b(2) {}
  static int count;
  void flip() { std::swap(b, c); }
  bool operator==(const Record& other) const { return a == other.a; }
  byte a;
  struct { byte x; std::int64_t y; } s;
  int b, c = 3;
};
}
"""
    assert sizes(either, text, "offsetof(app::Record, s.y)", "sizeof(app::Record)",
                 name="main.cpp") == [2, 18]


FLAGS = """\
#pragma fieldalign shared2
typedef struct { char c; unsigned a : 3, : 2, b : 4; unsigned d : 9; short e; } flags;
struct outer { short n; flags f[2]; };
"""


@pytest.mark.parametrize("name", ["main.c", "main.cpp"])
def test_values_reach_the_bit_fields_they_were_meant_for(either: Folder, name: str) -> None:
    text = FLAGS + """\
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
flags x = {'c', 1, 2, 3, 4}, y = {0, 5}, zero = {0};
struct outer z = {1, {{0, 6, 7}, {0, 1, 2 + 1,}}};
"""
    assert sizes(either, text, "x.a", "x.b", "x.d", "x.e", "y.a", "y.b", "z.f[0].b", "z.f[1].b",
                 name=name) == [1, 2, 3, 4, 5, 0, 7, 3]


def test_designators_and_compound_literals(folder: Folder) -> None:
    text = FLAGS + "struct outer z = {.f[1] = {0, 1, 2, 3, 4}, .f[0].a = 5};"
    assert sizes(folder, text, "z.f[1].a", "z.f[0].a", "(flags){0, 6, 7, 0, 0}.a") == [1, 5, 6]


@pytest.mark.parametrize("text, message", [
    ("struct s { unsigned a : 17; };", "'a': it is wider than a 16-bit word"),
    ("struct s { char a; struct { char b; short c; } d[2]; };", "would differ in their padding"),
    ("struct s { struct plain p; };", "'p' is an auto structure"),
    ("struct s { unsigned a : 1, b : 2; } all[] = {1, 2};", "cannot tell which values"),
    ("#pragma fieldalign shared4", "fieldalign takes"),
    ("#pragma pop fieldalign", "has no push"),
])
def test_what_cannot_be_reproduced_is_an_error(folder: Folder, text: str, message: str) -> None:
    text = f"struct plain {{ int a; }};\n#pragma fieldalign shared2\n{text}\n"
    errors = folder.errors_of(text, "-c")
    assert "main.c:3:" in errors and message in errors


def test_warnings(either: Folder) -> None:
    either.write("a.c", """\
#include <stdint.h>
typedef long amount;
#pragma fieldalign shared2 s
struct s { amount a;
  char *b;
  int64_t c; long long d; };
#pragma fieldalign shared8 gap
struct gap { char a; int b; } used;
#pragma fieldalign shared8 s
""")
    warnings = [line for line in either.cc("-c", "a.c").stderr.splitlines() if "warning:" in line]
    assert sorted(int(line.split(":")[1]) for line in warnings) == [4, 5, 8, 9]
    assert either.cc("-c", "-w", "a.c").stderr == ""
