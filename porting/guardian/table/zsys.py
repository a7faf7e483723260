"""usage: zsys.py zsysc|derror|zsystal|layouts TABLE...

Writes one of the things that are made from the table of constants and structures. README.md has
the table's format.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# The C type, the TAL type and the bytes of each.
SCALARS = {"char": ("char", "STRING", 1), "schar": ("signed char", "STRING", 1),
           "short": ("short", "INT", 2), "ushort": ("unsigned short", "INT", 2),
           "int32": ("int32_t", "INT(32)", 4), "uint32": ("uint32_t", "INT(32)", 4),
           "int64": ("long long", "FIXED", 8)}
NOTICE = "Made from the tables in porting/guardian/table. Change those, not this."


@dataclass
class Item:
    """A line of the table, with those that are indented below it."""
    kind: str  # section, constant, struct, union, or a type.
    name: str
    comment: str = ""
    count: int | None = None  # An array's length, or a constant's value.
    is_old: bool = False
    members: list[Item] = field(default_factory=list)


Table = dict[str, Item]


def parse_line(line: str) -> Item:
    text, _, comment = (part.strip() for part in line.partition("#"))
    if match := re.fullmatch(r"(\w+) = (-?\w+)", text):
        return Item("constant", match[1], comment, int(match[2], 0))
    if match := re.fullmatch(r"(old )?(\w+) ?(\w*)(?:\[(\d+)\])?", text):
        return Item(match[2], match[3], comment, int(match[4]) if match[4] else None,
                    bool(match[1]))
    raise ValueError("cannot read the line")


def parse(paths: list[Path]) -> Table:
    table: Table = {}
    for path in sorted(paths, key=lambda path: path.name):
        parents: list[Item] = []
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            try:
                item = parse_line(line)
                if item.kind not in {"section", "constant", "struct", "union", *SCALARS, *table}:
                    raise ValueError(f"'{item.kind}' is not a type")
            except ValueError as error:
                sys.exit(f"{path}:{number}: {error}")
            del parents[(len(line) - len(line.lstrip())) // 2:]
            if parents:
                parents[-1].members.append(item)
            else:  # A section may go on in another file.
                item = table.setdefault(item.name, item)
            parents.append(item)
    return table


def layout(item: Item, table: Table) -> str:
    """A digit for each scalar: its width."""
    if item.kind in SCALARS:
        one = str(SCALARS[item.kind][2])
    elif item.kind == "union":
        first = layout(item.members[0], table)
        one = first + "1" * (max(size(each, table) for each in item.members) - sum(map(int, first)))
    else:
        one = ""
        for member in table.get(item.kind, item).members:
            widths = layout(member, table)
            if sum(map(int, one)) % 2 and (widths[0] != "1" or member.kind not in SCALARS):
                sys.exit(f"{item.name}: {member.name} would start at an odd offset")
            one += widths
    return one * (item.count or 1)


def size(item: Item, table: Table) -> int:
    return sum(map(int, layout(item, table)))


# ---- C ----

def c_remark(item: Item) -> str:
    return f" /* {item.comment} */" if item.comment else ""


def c_members(item: Item, indent: str) -> list[str]:
    lines = []
    for member in item.members:
        bounds = f"[{member.count}]" if member.count else ""
        if member.members:
            lines += [f"{indent}{'' if member.name else '__extension__ '}{member.kind} {{",
                      *c_members(member, indent + "  "),
                      f"{indent}{'} ' if member.name else '}'}{member.name}{bounds};"]
        else:
            kind = SCALARS[member.kind][0] if member.kind in SCALARS else f"{member.kind}_def"
            lines.append(f"{indent}{kind} {member.name}{bounds};")
        lines[-1] += c_remark(member)
    return lines


def zsysc(table: Table) -> list[str]:
    lines = ["/* Guardian's constants, and the layouts of its system messages and receive-info.",
             " * The structures are aligned to 2 bytes, as on NonStop, but are in this machine's",
             " * byte order. Programs may lay them over arrays of short or char.",
             f" * {NOTICE} */", "", "#ifndef GUARDIAN_ZSYSC_H_", "#define GUARDIAN_ZSYSC_H_", "",
             "/* Keeps -pedantic quiet about the unions that hold two names for one member. */",
             "#pragma GCC system_header", "", "#include <stdint.h>", "", "#pragma pack(push, 2)"]
    for item in table.values():
        lines += ["", f"/* section {item.name}{item.comment and ': '}{item.comment} */"]
        if item.kind == "section":
            for constant in item.members:
                value = f"({constant.count})" if (constant.count or 0) < 0 else constant.count
                lines.append(f"#define {constant.name} {value}{c_remark(constant)}")
        else:
            lines += [f"typedef struct __attribute__((__may_alias__)) {item.name}_def {{",
                      *c_members(item, "  "), f"}} {item.name}_def;",
                      f"#define __{item.name} {item.name}_def"]
    return [*lines, "", "#pragma pack(pop)", "", "#endif /* GUARDIAN_ZSYSC_H_ */"]


def derror(table: Table) -> list[str]:
    return ["/* The file-system error numbers. Guardian_Error_Text, in <guardian.h>, "
            "describes one.",
            f" * {NOTICE} */", "",
            *(f"#define FE{error.name.removeprefix('ZFIL_ERR_')} {error.count}"
              for error in table["filesystem_errors"].members)]


def layouts(table: Table) -> list[str]:
    lines = [f"// {NOTICE}", "#ifndef GUARDIAN_ZSYS_LAYOUTS_H_", "#define GUARDIAN_ZSYS_LAYOUTS_H_",
             "#include <zsysc.h>", "#include <string_view>", "namespace guardian {",
             "template <class Structure> struct LayoutOf;",
             "template <class Structure>",
             "constexpr std::string_view kLayout = LayoutOf<Structure>::kWidths;"]
    for item in table.values():
        if item.kind == "struct":
            bytes_in_all = size(item, table)
            lines += [f"template <> struct LayoutOf<{item.name}_def> {{",
                      f'  static constexpr char kWidths[] = "{layout(item, table).rstrip("1")}";',
                      f"  static_assert(sizeof({item.name}_def) == {bytes_in_all});", "};"]
    return [*lines, "}  // namespace guardian", "#endif"]


# ---- TAL ----

def tal_name(name: str) -> str:
    return name.replace("_", "^").upper()


def tal_remark(item: Item) -> str:
    return f" -- {item.comment}" if item.comment else ""


def overlaid(item: Item) -> list[Item]:
    """The members of a union and of the unions in it, or else the item alone."""
    if item.is_old:
        return []
    if item.kind != "union":
        return [item]
    return [each for member in item.members for each in overlaid(member)]


def tal_members(item: Item, table: Table, indent: str) -> list[str]:
    lines = []
    for member in item.members:
        # A redefinition may be no larger than what it redefines, nor more strictly aligned.
        alternatives = sorted(overlaid(member),
                              key=lambda each: (-size(each, table), layout(each, table)[0] == "1"))
        for each in alternatives:
            name = tal_name(each.name)
            if each.kind in table:
                name += f"({tal_name(each.kind)}^DEF)"
            name += f"[0:{each.count - 1}]" if each.count else ""
            name += "" if each is alternatives[0] else f" = {tal_name(alternatives[0].name)}"
            kind = SCALARS[each.kind][1] if each.kind in SCALARS else "STRUCT"
            lines.append(f"{indent}{kind} {name};{tal_remark(each)}")
            if each.members:
                lines += [f"{indent}BEGIN", *tal_members(each, table, indent + "  "),
                          f"{indent}END;"]
    return lines


def zsystal(table: Table) -> list[str]:
    lines = ["! Guardian's constants, and the layouts of its system messages and receive-info.",
             f"! {NOTICE}"]
    for item in table.values():
        lines += ["", f"?SECTION {tal_name(item.name)}"]
        if item.kind == "section":
            for constant in item.members:
                number = constant.count or 0
                value = (str(number) if abs(number) < 1 << 15
                         else f"%H{number:X}" if 0 < number < 1 << 16 else f"{number}D")
                lines.append(f"LITERAL {tal_name(constant.name)} = {value};{tal_remark(constant)}")
        else:
            lines += [f"STRUCT {tal_name(item.name)}^DEF(*) FIELDALIGN(SHARED2);", "BEGIN",
                      *tal_members(item, table, "  "), "END;"]
    for line in lines:
        if len(line) > 132 or re.search(r"[\w^]{32}", line):
            sys.exit(f"too long for TAL: {line}")
    return lines


OUTPUTS: dict[str, Callable[[Table], list[str]]] = {
    output.__name__: output for output in (zsysc, derror, zsystal, layouts)}

if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in OUTPUTS:
        sys.exit(__doc__)
    print(*OUTPUTS[sys.argv[1]](parse([Path(path) for path in sys.argv[2:]])), sep="\n")
