"""Shows the types of the TAL kit as their values, and finds TAL's variables by their names."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import gdb

NUMBER = re.compile(r"tal::(?P<big>BigEndian<tal::)?(Integer<|Fixed<\(?(?P<places>-?\d+))")
ARRAY = re.compile(r"tal::RawArray<.*, (?P<low>-?\d+), -?\d+>")


@dataclass
class Scalar:
    text: str

    def to_string(self) -> str:
        return self.text


@dataclass
class Array:
    elements: gdb.Value
    low: int

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        for index in range(self.elements.type.range()[1] + 1):
            yield f"[{self.low + index}]", self.elements[index]


def only_field(value: gdb.Value) -> gdb.Value:
    # Static members have no position.
    return next(value[field] for field in value.type.strip_typedefs().fields()
                if hasattr(field, "bitpos"))


def bytes_of(field: gdb.Value) -> bytes:
    return bytes(int(field["bytes_"]["bytes"][index]) for index in range(field.type.sizeof))


def printer_for(value: gdb.Value) -> Scalar | Array | None:
    name = value.type.strip_typedefs().tag or ""
    if not name.startswith("tal::") or not name.endswith(">") or value.is_optimized_out:
        return None
    if number := NUMBER.match(name):
        stored = (int.from_bytes(bytes_of(value), "big", signed=True) if number["big"]
                  else int(only_field(value)))
        return Scalar(f"{Decimal(stored).scaleb(-int(number['places'] or 0)):f}")
    if name.startswith("tal::BigEndianReal<"):
        layout = ">f" if value.type.sizeof == 4 else ">d"
        return Scalar(str(struct.unpack(layout, bytes_of(value))[0]))
    if array := ARRAY.fullmatch(name):
        elements = value["elements"]
        if elements[0].type.strip_typedefs().name == "unsigned char":
            return Scalar(elements.format_string())
        return Array(elements, int(array["low"]))
    return None


def members(whole: gdb.Value) -> dict[str, gdb.Value]:
    if whole.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_PTR):
        whole = whole.referenced_value()
    layout = whole.type.strip_typedefs()
    if layout.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        return {}
    return {(field.name or "").lower(): whole[field] for field in layout.fields()
            if hasattr(field, "bitpos")}


def variables(frame: gdb.Frame) -> dict[str, gdb.Value]:
    """Globals are the members of their blocks, and some locals of old TAL those of `local`."""
    found: dict[str, gdb.Value] = {}
    scope: gdb.Block | None = frame.block()
    while scope is not None:
        for symbol in scope:
            if symbol.is_variable or symbol.is_argument:
                value = symbol.value(frame)
                is_block = scope.is_static or scope.is_global or symbol.name == "local"
                own = {symbol.name.rpartition("::")[2].lower(): value}
                found = own | (members(value) if is_block else {}) | found
        scope = scope.superblock
    return found


class Print(gdb.Command):
    """Print a variable of TAL, or a field of one, and keep it in the value history.
Usage: tal-print NAME[.FIELD]..."""

    def __init__(self) -> None:
        super().__init__("tal-print", gdb.COMMAND_DATA)

    def invoke(self, arguments: str, from_tty: bool) -> None:
        try:
            visible = variables(gdb.selected_frame())
        except RuntimeError as error:
            raise gdb.GdbError(str(error)) from error
        value = None
        for name in arguments.strip().split("."):
            visible = visible if value is None else members(value)
            value = visible.get(name.lower().replace("^", "_"))
            if value is None:
                raise gdb.GdbError(f"There is no variable or field '{name}' here.")
        gdb.set_convenience_variable("_tal", value)
        gdb.execute("print $_tal")


gdb.pretty_printers.append(printer_for)
Print()
