"""usage: calls.py cextdecs|entries|extdecs0|[MODULE_]exports|index [TABLE...]

Writes one of the things that are made from the table of calls. README.md has the table's format.
"""

import re
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

# How C and TAL declare each kind of result.
RESULTS = {
    "void": ("void", ""),
    "cc": ("_cc_status", ""),
    "short": ("short", "INT "),
    "int32": ("int32_t", "INT(32) "),
    "int64": ("long long", "FIXED "),
    "extaddr": ("int32_t", "EXTADDR "),
    "next": ("char*", "BADDR "),
    "nextext": ("char*", "EXTADDR "),
    "short+cc": ("Guardian_Value_And_Status", "INT "),
    "extaddr+cc": ("Guardian_Value_And_Status", "EXTADDR "),
}
TAL_TYPES = {"char": "STRING", "short": "INT", "int32": "INT(32)", "int64": "FIXED",
             "tag32": "INT(32)", "tag64": "FIXED", "waddr": "WADDR", "extaddr": "EXTADDR",
             "proc": "PROC"}
TAL_RESERVED = set("""
    and assert begin by call callable case code define do downto drop else end entry external fixed
    for forward goto if int interrupt label land literal lor main not of or otherwise priv proc real
    resident return rscan scan stack store string struct subproc then to unsigned until use variable
    while xor baddr waddr extaddr procaddr cbaddr cwaddr sgbaddr sgwaddr sgxbaddr sgxwaddr
    fieldalign procptr refaligned volatile""".split())
# The usual entry of these calls is left to programs that were built against 0.1.
NEW_ENTRIES = {"FILE_OPEN_": "Guardian_FILE_OPEN_2"}
OTHER_MODULES = ("enscribe", "pathway")
NOTICE = "Made from the tables in porting/guardian/table. Change those, not this."


@dataclass
class Parameter:
    name: str
    type: str
    direction: str = ""  # Empty for a value.
    is_extended: bool = True
    is_array: bool = False

    @property
    def c_type(self) -> str:
        return "Guardian_Address" if self.direction or self.type == "proc" else "Guardian_Value"

    @property
    def c_kind(self) -> str:
        """Its macro in <guardian/omissible.h>."""
        if not self.direction:
            return {"proc": "P", "tag32": "T", "tag64": "T"}.get(self.type, "N")
        return "I" if self.direction == "in" else "B" if self.is_array else "R"

    @property
    def tal_name(self) -> str:
        return self.name.replace("_", "^")

    @property
    def tal_declaration(self) -> str:
        reference = "" if not self.direction else ".EXT " if self.is_extended else "."
        return f"{TAL_TYPES[self.type]} {reference}{self.tal_name};"


@dataclass
class Argument:
    """One parameter, or the two of a pair."""
    parameters: list[Parameter]
    is_optional: bool

    def __str__(self) -> str:
        first = self.parameters[0]
        text = ":".join(parameter.name for parameter in self.parameters)
        text = f"&{text}" if first.c_kind == "R" else text
        return f"[{text}]" if self.is_optional else text


@dataclass
class Call:
    name: str
    result: str  # Or "absent".
    arguments: list[Argument] = field(default_factory=list)
    text: str = ""
    lacks: str = ""
    is_released: bool = False
    c_function: str = ""

    @property
    def is_always_named(self) -> bool:
        return self.is_released or self.name.endswith("_")

    @property
    def entry(self) -> str:
        return NEW_ENTRIES.get(self.name, f"Guardian_{self.name}")

    @property
    def parameters(self) -> list[Parameter]:
        return [parameter for argument in self.arguments for parameter in argument.parameters]

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"

    @property
    def description(self) -> str:
        return f"{self.text} {self.lacks}".strip()


@dataclass
class Group:
    title: str
    text: str
    calls: list[Call]
    module: str  # That defines them.


# ---- Reading the table ----

def parse_argument(text: str) -> Argument:
    is_optional = text.startswith("[")
    text = text[1:-1] if is_optional else text
    if match := re.fullmatch(r"(in|out|io) (\w+):(\w+)", text):
        parameters = [Parameter(match[2], "char", match[1], is_array=True),
                      Parameter(match[3], "short")]
    elif match := re.fullmatch(r"(in|out|io) (\w+) ([*.])(\w+)(\[\d*\])?", text):
        parameters = [Parameter(match[4], match[2], match[1], match[3] == "*",
                                bool(match[5]) or match[2] == "char")]
    elif match := re.fullmatch(r"(\w+) (\w+)", text):
        parameters = [Parameter(match[2], match[1])]
    else:
        raise ValueError(f"cannot read the parameter '{text}'")
    for parameter in parameters:
        if parameter.type not in TAL_TYPES:
            raise ValueError(f"'{parameter.type}' is not a type")
        if parameter.name in TAL_RESERVED or len(parameter.name) > 31:
            raise ValueError(f"TAL does not allow the name '{parameter.name}'")
    return Argument(parameters, is_optional)


def parse_row(row: str) -> list[Call]:
    if match := re.fullmatch(r"absent ([\w ]+(?:\n {4}[\w ]+)*)\n(.*)", row, re.DOTALL):
        return [Call(name, "absent", text=" ".join(match[2].split())) for name in match[1].split()]
    match = re.fullmatch(r"(\S+) (\w+)\(([^)]*)\)(.*)", row, re.DOTALL)
    if not match or match[1] not in RESULTS:
        raise ValueError("cannot read the row")
    listed = " ".join(match[3].split())
    call = Call(match[2], match[1], [parse_argument(a) for a in listed.split(", ") if a])
    if len({parameter.name for parameter in call.parameters}) != len(call.parameters):
        raise ValueError("two parameters have one name")
    # A line goes on in those that are indented further.
    for line in re.split(r"\n  (?! )", match[4]):
        line = " ".join(line.split())
        if line == "released":
            call.is_released = True
        elif line.startswith("c: "):
            call.c_function = line.removeprefix("c: ")
        elif line.startswith("partial: "):
            call.lacks = line.removeprefix("partial: ")
        else:
            call.text = f"{call.text} {line}".strip()
    return [call]


def parse(paths: list[Path]) -> list[Group]:
    groups = []
    seen: set[str] = set()
    for path in sorted(paths, key=lambda path: (path.name.startswith(OTHER_MODULES), path.name)):
        source = re.sub(r"(?m)^#.*\n", "", path.read_text(encoding="utf-8"))
        heading, *rows = re.split(r"\n+(?=\S)", source.strip())
        title, _, text = heading.removeprefix("== ").partition("\n")
        prefix = path.stem.partition("_")[0]
        groups.append(Group(title, " ".join(text.split()), [],
                            prefix if prefix in OTHER_MODULES else "guardian"))
        for row in rows:
            try:
                for call in parse_row(row):
                    if call.name in seen:
                        raise ValueError(f"{call.name} has a row already")
                    seen.add(call.name)
                    groups[-1].calls.append(call)
            except ValueError as error:
                sys.exit(f"{path}: {error}, at: {row.splitlines()[0]}")
    return groups


def present(groups: list[Group]) -> list[Call]:
    return [call for group in groups for call in group.calls if call.result != "absent"]


def wrapped(text: str, first: str = "", later: str = "", width: int = 100) -> list[str]:
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=later,
                         break_long_words=False, break_on_hyphens=False)


# ---- C ----

CEXTDECS_HEAD = """\
/* The Guardian calls. C99, or C++11.
 *
 * Call them by their NonStop names, with NonStop's arguments. An optional one, [x] below, may be
 * left off the end, left empty between commas, or be a macro that expands to nothing; omitted is
 * never the same as 0. A missing required one gives error 29. text:length is two arguments.
 *
 *   READUPDATEX(0, buffer, sizeof buffer, &count);
 *   REPLYX(, , , message_tag, 2);
 *
 * A _cc_status call leaves its error number for FILE_GETINFO_; the others return it. A result, &x,
 * may point to an integer of any size, or be NULL. Counts are bytes, and times hundredths of a
 * second. Make all file and timer calls from one kernel thread. <guardian.h> has the Linux
 * additions.
 *
 * Names that a program may have used for itself, such as OPEN, need GUARDIAN_ALL_NAMES. With
 * GUARDIAN_SECTIONS, only the calls whose GUARDIAN_SECTION_NAME is defined get their names. The
 * header may be included again, with other choices. */
"""


def c_comment(*paragraphs: str) -> list[str]:
    lines = [line for text in paragraphs
             for line in wrapped(re.sub("[`†]", "", text), " * ", " * ", 97)]
    return ["/*" + "\n".join(lines)[2:] + " */"]


def c_definition(call: Call) -> list[str]:
    if call.c_function:
        return [f"GUARDIAN_EXTERN_ {call.c_function}"]
    if call.result == "absent":
        return [f"#define {call.name}(...) \\",
                f'  GUARDIAN_ABSENT_(GCC error "the Guardian call {call.name} is absent on Linux")']
    # The commas stand for whatever was left off the end, and for one argument too many.
    inner = f"GUARDIAN_CALL_{call.name}"
    names = [f"a{index}" for index in range(len(call.parameters))]
    given = ", ".join(f"GUARDIAN_{parameter.c_kind}_({name})"
                      for parameter, name in zip(call.parameters, names))
    value = ".value" if "+" in call.result else ""
    body = f"{call.entry}({given} GUARDIAN_EXCESS_(excess)){value}"
    head = f"#define {inner}({', '.join([*names, 'excess', '...'])})"
    return [f"#define {call.name}(...) {inner}(__VA_ARGS__{',' * (len(names) + 1)})",
            " \\\n".join(wrapped(head, "", "    ", 98) + wrapped(body, "  ", "    ", 98))]


def cextdecs(groups: list[Group]) -> list[str]:
    lines = [CEXTDECS_HEAD, f"/* {NOTICE} */", "", "#include <guardian/entries.h>"]
    for group in groups:
        lines += ["", *c_comment(f"---- {group.title} ----", group.text)]
        for call in group.calls:
            is_absent = call.result == "absent"
            unasked = "!defined GUARDIAN_SECTIONS"
            if is_absent or not call.is_always_named:
                unasked = f"({unasked} && defined GUARDIAN_ALL_NAMES)"
            if call.name.islower():
                unasked = "defined GUARDIAN_SOCKET_NAMES_"
            result = "" if is_absent else RESULTS[call.result.removesuffix("+cc")][0]
            lines += ["", *c_comment(call.name if is_absent else f"{result} {call.signature}",
                                     call.description),
                      f"#if defined GUARDIAN_SECTION_{call.name.upper()} || {unasked}",
                      *c_definition(call), "#endif"]
    return lines


def entries(groups: list[Group]) -> list[str]:
    lines = ["/* What the macros of <cextdecs.h>, and compiled TAL, call. "
             "Not for programs to name.",
             f" * {NOTICE} */", "", "#ifndef GUARDIAN_ENTRIES_H_", "#define GUARDIAN_ENTRIES_H_",
             "", "#include <guardian/omissible.h>", "#include <stdint.h> /* For __int32_t, too */",
             "#include <tal.h>", ""]
    for call in present(groups):
        # A name in a comment cannot meet a macro or a keyword.
        listed = ", ".join(f"{each.c_type}/*{each.name}*/" for each in call.parameters) or "void"
        lines += wrapped(f"GUARDIAN_EXTERN_ {RESULTS[call.result][0]} {call.entry}({listed});",
                         later="    ")
    lines += [f"#define Guardian_{name} {entry}" for name, entry in NEW_ENTRIES.items()]
    return [*lines, "", "#endif /* GUARDIAN_ENTRIES_H_ */"]


def exports(groups: list[Group], module: str = "guardian") -> list[str]:
    calls = present([group for group in groups if group.module == module])
    return [f"# {NOTICE}", *(call.entry for call in calls),
            *(call.name for call in calls if call.c_function)]


# ---- TAL ----

def extdecs0(groups: list[Group]) -> list[str]:
    lines = ["! The Guardian calls, a section for each.", f"! {NOTICE}"]
    for call in present(groups):
        formals = ", ".join(":".join(parameter.tal_name for parameter in argument.parameters)
                            for argument in call.arguments)
        head = f'{RESULTS[call.result][1]}PROC {call.name} = "{call.entry}"'
        head += f" ({formals})" if formals else ""
        head += " EXTENSIBLE, RETURNSCC," if call.result.endswith("cc") else " EXTENSIBLE,"
        lines += ["", f"?SECTION {call.name.upper()}",
                  *wrapped(f"{head} LANGUAGE GUARDIAN;", later="    "),
                  *(f"  {parameter.tal_declaration}" for parameter in call.parameters), "EXTERNAL;"]
    return lines


# ---- The manual ----

INDEX_HEAD = """\
# Index of Guardian calls

Every call below can be made from C and from TAL, unless it is absent. Calling an absent one fails
when the program is built. [Guardian](guardian.md) has their rules, limits, messages and errors.

`[x]` is optional, `&x` is a result, and `text:length` is two arguments in C. Counts are bytes, and
times are hundredths of a second. `cc` is a condition code. A dagger (†) marks our reading of a
point that NonStop's manuals leave open, or that we could not confirm. In C, a call with an asterisk
needs `nonstop-cc` or the macro `GUARDIAN_ALL_NAMES`.
"""
RESULT_WORDS = {"void": "", "next": "address", "nextext": "address", "extaddr": "address",
                "short+cc": "short and cc", "extaddr+cc": "address and cc"}


def index(groups: list[Group]) -> list[str]:
    lines = [f"<!-- {NOTICE} -->", INDEX_HEAD.rstrip()]
    for group in groups:
        lines += ["", f"## {group.title}", "", *wrapped(group.text), *([""] if group.text else []),
                  "| Call | Returns | State | Notes |", "|---|---|---|---|"]
        for call in group.calls:
            if call.result == "absent":
                cells = [f"`{call.name}`", "", "absent"]
            else:
                mark = "" if call.is_always_named or call.name.islower() else " \\*"
                cells = [f"`{call.signature}`{mark}", RESULT_WORDS.get(call.result, call.result),
                         "partial" if call.lacks else "complete"]
            lines.append(f"| {' | '.join(cells)} | {call.description} |")
    return lines


OUTPUTS: dict[str, Callable[[list[Group]], list[str]]] = {
    "cextdecs": cextdecs, "entries": entries, "extdecs0": extdecs0, "exports": exports,
    "index": index}
OUTPUTS.update({f"{name}_exports": partial(exports, module=name) for name in OTHER_MODULES})

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in OUTPUTS:
        sys.exit(__doc__)
    tables = list(map(Path, sys.argv[2:])) or list(Path(__file__).parent.glob("*.calls"))
    sys.stdout.buffer.write(("\n".join(OUTPUTS[sys.argv[1]](parse(tables))) + "\n").encode())
