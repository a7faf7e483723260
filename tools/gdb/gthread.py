"""gdb commands for nonstop-gthread: `source` this file, then see `help gthread`.

They never write to the process, so they work on a core file too. The library needs no debug
information: it describes its own layout in `nonstop_gthread_debugger`.
"""

from __future__ import annotations

import contextlib
import functools
import json
import mmap
import os
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import gdb
import gdb.unwinder

INTERFACE_VERSION = 2
WORD = 8
MOST_FRAMES = 1000


def number_at(address: int, size: int = WORD) -> int:
    return int.from_bytes(gdb.selected_inferior().read_memory(address, size).tobytes(), "little")


def word_value(number: int) -> gdb.Value:
    return gdb.Value(number).cast(gdb.lookup_type("unsigned long"))


def text_at(address: int) -> str:
    pointer = word_value(address).cast(gdb.lookup_type("char").pointer())
    return str(pointer.string("utf-8", "replace"))


@contextlib.contextmanager
def in_language_c() -> Iterator[None]:
    language = gdb.parameter("language")
    gdb.execute("set language c", to_string=True)
    try:
        yield
    finally:
        gdb.execute(f"set language {language}", to_string=True)


class Library:
    """What the library says of itself."""

    def __init__(self) -> None:
        try:
            interface = int(gdb.parse_and_eval("(unsigned long) &nonstop_gthread_debugger"))
        except gdb.error as error:
            raise gdb.GdbError("This program has not loaded nonstop-gthread.") from error
        if number_at(interface) != INTERFACE_VERSION:
            raise gdb.GdbError("Use the gthread.py that was installed with this library.")
        self.first_enrolment = number_at(interface + 2 * WORD)
        self.first_resume_address = number_at(interface + 3 * WORD)
        self.facts: dict[str, dict[str, int]] = {}
        self.waits: dict[int, str] = {}
        fact = number_at(interface + WORD)
        while topic := number_at(fact):
            name, value = text_at(number_at(fact + WORD)), number_at(fact + 2 * WORD)
            self.facts.setdefault(text_at(topic), {})[name] = value
            if text_at(topic) == "wait":
                self.waits[value] = name
            fact += 3 * WORD

    def field(self, address: int, topic: str, name: str, size: int = WORD) -> int:
        return number_at(address + self.facts[topic][name], size)


class Scheduler:
    """That of the selected kernel thread."""

    def __init__(self) -> None:
        if gdb.selected_thread() is None:
            raise gdb.GdbError("There is no process or core file.")
        library = self.library = Library()
        entries = {}
        entry = library.first_enrolment
        while entry:
            entries[library.field(entry, "enrolment", "kernel_thread", 4)] = entry
            entry = library.field(entry, "enrolment", "next")
        process, kernel_thread, _ = gdb.selected_thread().ptid
        entry = entries.get(kernel_thread or process, 0)
        if not entry:
            others = ", ".join(f"LWP {number}" for number in entries if number) or "none"
            raise gdb.GdbError(f"This kernel thread has no scheduler. Those that have: {others}.")
        self.master = library.field(entry, "enrolment", "master")
        self.current = number_at(library.field(entry, "enrolment", "current"))
        self.entry = entry
        if not library.field(self.master, "thread", "next"):
            raise gdb.GdbError("This core file lacks the threads: see `help gthread gcore`.")

    def occupant(self, lane: int) -> int:
        """The thread whose frames are in that lane. Lane 0 is the master stack."""
        library = self.library
        if lane == 0:
            return number_at(library.field(self.entry, "enrolment", "occupant"))
        first = library.field(self.entry, "enrolment", "lanes")
        return library.field(first + (lane - 1) * library.facts["lane"]["size"], "lane", "occupant")

    def threads(self) -> Iterator[Thread]:
        """The master, then the others by age. A damaged ring ends where it first repeats."""
        seen = set()
        address = self.master
        while address not in seen:
            seen.add(address)
            thread = Thread(self, address)
            if thread.is_listed:
                yield thread
            address = thread.field("next")

    def find(self, wanted: str) -> list[Thread]:
        """A label wins over a name that looks like one."""
        if wanted == "all":
            return list(self.threads())
        named = []
        for thread in self.threads():
            if thread.label == wanted.removeprefix("#"):
                return [thread]
            if thread.name == wanted:
                named.append(thread)
        if not named:
            raise gdb.GdbError(f"No thread has the id or name {wanted!r}.")
        return named


@dataclass
class Thread:
    scheduler: Scheduler
    address: int

    def field(self, name: str, size: int = WORD) -> int:
        return self.scheduler.library.field(self.address, "thread", name, size)

    @property
    def facts(self) -> dict[str, dict[str, int]]:
        return self.scheduler.library.facts

    @property
    def is_listed(self) -> bool:
        return (self.field("state", 1) >= self.facts["state"]["ready"]
                and not self.field("flags", 1) & self.facts["flag"]["background"])

    @property
    def is_master(self) -> bool:
        return self.address == self.scheduler.master

    @property
    def has_processor(self) -> bool:
        """An idle scheduler waits on the stack of whichever thread ran last."""
        return self.address == self.scheduler.current

    @property
    def has_started(self) -> bool:
        resume_address, *_ = self.registers().values()
        return self.has_processor or resume_address != self.scheduler.library.first_resume_address

    @property
    def label(self) -> str:
        return "master" if self.is_master else str(self.field("id", 4))

    @property
    def name(self) -> str:
        library = self.scheduler.library
        extras, is_data = self.field("extras"), library.facts["extras"]["is_data"]
        name = extras & is_data and library.field(extras - is_data, "extras", "name")
        return text_at(name) if name else ""

    @property
    def quoted_name(self) -> str:
        return json.dumps(self.name, ensure_ascii=not self.name.isprintable())

    @property
    def state(self) -> str:
        wait = self.scheduler.library.waits.get(self.field("state", 1))
        return f"waiting for {wait}" if wait else "running" if self.has_processor else "ready"

    @property
    def is_swapped(self) -> bool:
        return self.field("swap_area") > 1

    @property
    def is_copied_out(self) -> bool:
        lane = self.field("lane", 4) // self.facts["lane"]["unit"]
        return self.is_swapped and self.address != self.scheduler.occupant(lane)

    def registers(self) -> dict[str, int]:
        """The resume address comes first, and the stack pointer second."""
        return {name: number_at(self.address + offset)
                for name, offset in self.facts["register"].items()}

    def is_in_swap_area(self, address: int) -> bool:
        return 0 <= address - self.field("swap_area") < self.field("origin") - self.field("start")

    def relocated(self, value: int) -> int:
        """Where what this points to is now, if that is in the thread's frames."""
        if self.is_copied_out and self.field("start") <= value <= self.field("origin"):
            return value - self.field("start") + self.field("swap_area")
        return value


@dataclass
class FrameId:
    sp: gdb.Value
    pc: gdb.Value


class Graft(gdb.unwinder.Unwinder):
    """Tells gdb that the innermost real frame was called by one with registers of our choice."""

    def __init__(self) -> None:
        super().__init__("nonstop-gthread")
        self.registers: dict[str, int] = {}
        self.innermost: tuple[int, int] | None = None

    def __call__(self, pending: Any) -> Any:
        if not self.registers or place_of(pending) != self.innermost:
            return None
        # The lowest possible id, or gdb would call the stack corrupt.
        info = pending.create_unwind_info(FrameId(word_value(WORD), pending.read_register("pc")))
        for name, number in self.registers.items():
            info.add_saved_register(name, word_value(number).cast(pending.read_register(name).type))
        return info

    def frame_with(self, registers: dict[str, int]) -> gdb.Frame:
        self.remove()
        self.innermost = place_of(gdb.newest_frame())
        self.registers = registers
        gdb.invalidate_cached_frames()
        frame = gdb.newest_frame()
        while frame.type() == gdb.INLINE_FRAME:
            frame = frame.older()
        return frame.older()

    def remove(self) -> None:
        self.registers = {}
        gdb.invalidate_cached_frames()


def register_of(frame: Any, name: str) -> int:
    return int(frame.read_register(name)) % (1 << 8 * WORD)


def place_of(frame: Any) -> tuple[int, int]:
    return register_of(frame, "pc"), register_of(frame, "sp")


def real_frames() -> Iterator[gdb.Frame]:
    frame = gdb.newest_frame()
    while frame is not None:
        yield frame
        frame = frame.older()


def parked_frames(thread: Thread) -> Iterator[gdb.Frame]:
    """Each frame is valid only until the next is asked for.

    Copied-out frames hold pointers to where they belong, and gdb would follow them there. So it
    is left to unwind one frame at a time, and the registers are relocated in between.
    """
    registers = thread.registers()
    resume, stack_pointer, *_ = registers
    present = {register.name for register in gdb.newest_frame().architecture().registers()}
    shared = {name: register_of(gdb.newest_frame(), name)
              for name in present.intersection(thread.facts.get("shared register", ()))}
    while True:
        frame = GRAFT.frame_with(
            {name: thread.relocated(n) for name, n in registers.items()} | shared)
        while frame is not None and frame.type() == gdb.INLINE_FRAME:
            yield frame
            frame = frame.older()
        while frame is not None:
            yield frame
            frame = frame.older()
            if frame is None or frame.type() != gdb.TAILCALL_FRAME:
                break
        if frame is None:
            return
        for name in registers:
            with contextlib.suppress(gdb.error):
                registers[name] = register_of(frame, name)
        # A frame that realigns the stack finds its caller through a saved pointer.
        if (moved := thread.relocated(registers[stack_pointer])) != registers[stack_pointer]:
            registers[resume] = number_at(moved - WORD)


@dataclass
class Shown:
    """A pretty-printer for a value that has been worked out already."""

    text: Any
    hint: str | None = None

    def to_string(self) -> Any:
        return self.text

    def display_hint(self) -> str | None:
        return self.hint


@dataclass
class ShownElements(Shown):
    elements: Iterable[gdb.Value] = ()

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        return ((f"[{index}]", element) for index, element in enumerate(self.elements))


@dataclass
class Relocator:
    """Finds printers for the values that point into a copied-out thread's own frames.

    gdb would follow those pointers to the master stack, and show another thread's data.
    """

    thread: Thread

    def moved(self, pointer: gdb.Value) -> gdb.Value:
        return word_value(self.thread.relocated(int(pointer))).cast(pointer.type)

    def has_moved(self, pointer: gdb.Value) -> bool:
        return self.thread.relocated(int(pointer)) != int(pointer)

    def text(self, start: gdb.Value, length: gdb.Value) -> Shown | None:
        if not self.has_moved(start):
            return None
        return Shown(self.moved(start).lazy_string(length=int(length)), "string")

    def list_elements(self, value: gdb.Value) -> Iterator[gdb.Value]:
        """The last node points back at the list itself."""
        element = value.type.strip_typedefs().template_argument(0)
        offset = max(2 * WORD, element.alignof)
        head = value["_M_impl"]["_M_node"]
        node = head["_M_next"]
        while int(self.moved(node)) != int(head.address):
            yield word_value(int(node) + offset).cast(element.pointer()).dereference()
            node = node["_M_next"]

    def find(self, value: gdb.Value) -> Shown | None:
        kind = value.type.strip_typedefs()
        if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            address = value.referenced_value().address
            if self.has_moved(address):
                return Shown(self.moved(address).dereference().format_string())
            return self.find(value.referenced_value())
        if kind.code == gdb.TYPE_CODE_PTR:
            # Printed where its target is now, so that the address can be followed.
            return Shown(self.moved(value).format_string()) if self.has_moved(value) else None
        name = re.sub(r"::__\w+::", "::", (kind.tag or "").partition("<")[0])
        if not (kind.tag or "").endswith(">"):
            return None
        if name == "std::basic_string":
            return self.text(value["_M_dataplus"]["_M_p"], value["_M_string_length"])
        if name == "std::basic_string_view":
            return self.text(value["_M_str"], value["_M_len"])
        if name == "std::list" and self.thread.is_in_swap_area(int(value.address)):
            return ShownElements(name, "array", self.list_elements(value))
        return None

    def __call__(self, value: gdb.Value) -> Shown | None:
        try:
            return self.find(value)
        except (gdb.error, TypeError):  # It is optimised out, or is not libstdc++'s.
            return None


@contextlib.contextmanager
def values_relocated(thread: Thread) -> Iterator[None]:
    # gdb asks the object files in turn, before the printers of any wider scope.
    printers = gdb.objfiles()[0].pretty_printers if thread.is_copied_out else []
    printers.insert(0, Relocator(thread))
    try:
        yield
    finally:
        printers.pop(0)


def selected_frames(thread: Thread) -> Iterator[int]:
    """Selects each of the thread's frames in turn, and gives its number."""
    frames = real_frames() if thread.has_processor else parked_frames(thread)
    for number, frame in zip(range(MOST_FRAMES), frames):
        frame.select()
        yield number


@contextlib.contextmanager
def frames_restored() -> Iterator[None]:
    level = gdb.selected_frame().level()
    try:
        yield
    finally:
        GRAFT.remove()
        for _, frame in zip(range(level + 1), real_frames()):
            frame.select()


def function_at(address: int) -> str:
    answer = gdb.execute(f"info symbol {address:#x}", to_string=True)
    found = re.match(r"(.*?)(?: \+ \d+)? in section ", answer)
    return found[1] if found else f"{address:#x}"


class Command(gdb.Command):
    def __init__(self, name: str) -> None:
        super().__init__(f"gthread {name}", gdb.COMMAND_STACK)

    def invoke(self, arguments: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            with in_language_c():
                scheduler = Scheduler()
            with frames_restored():
                self.run(scheduler, arguments)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from error

    def run(self, scheduler: Scheduler, arguments: str) -> None:
        raise NotImplementedError


class Prefix(gdb.Command):
    """Show the nonstop-gthread threads of the selected kernel thread."""

    def __init__(self) -> None:
        super().__init__("gthread", gdb.COMMAND_STACK, prefix=True)


class List(Command):
    """List the threads, oldest first. The one that has the processor is marked with *.
Usage: gthread list [COUNT]"""

    def run(self, scheduler: Scheduler, arguments: str) -> None:
        if arguments and not arguments.isdecimal():
            raise gdb.GdbError("Usage: gthread list [COUNT]")
        row = "{:1} {:<8} {:<20} {:<8} {:>10} {:<28} {}".format
        print(row("", "Id", "Name", "Stack", "Live bytes", "State", "In"))
        function = functools.cache(function_at)
        for count, thread in enumerate(scheduler.threads()):
            if arguments and count == int(arguments):
                break
            pc, sp, *_ = thread.registers().values()
            if thread.has_processor:
                pc, sp = place_of(gdb.newest_frame())
            elif not thread.has_started:
                pc = thread.field("procedure")
            else:
                pc -= 1
            kind = "master" if thread.is_master else "swapped" if thread.is_swapped else "static"
            print(row("*" if thread.has_processor else "", thread.label, thread.quoted_name, kind,
                      "" if thread.is_master else thread.field("origin") - sp, thread.state,
                      function(pc)))


class Backtrace(Command):
    """Print the backtrace of a thread; with -full, its locals too.
Usage: gthread backtrace [-full] ID|NAME|master|all"""

    def run(self, scheduler: Scheduler, arguments: str) -> None:
        words = gdb.string_to_argv(arguments)
        full = words[:1] == ["-full"]
        if len(words) != 1 + full:
            raise gdb.GdbError("Usage: gthread backtrace [-full] ID|NAME|master|all")
        for thread in scheduler.find(words[-1]):
            print(f"Thread {thread.label} {thread.quoted_name}, {thread.state}:")
            if not thread.has_started:
                print(f"It will start in {function_at(thread.field('procedure'))}.")
                continue
            GRAFT.remove()
            with values_relocated(thread):
                for number in selected_frames(thread):
                    line = gdb.execute("frame", to_string=True).partition("\n")[0]
                    print(re.sub(r"^#\d+ +", f"#{number:<2} ", line))
                    if full:
                        for local in gdb.execute("info locals", to_string=True).splitlines():
                            print(f"        {local}")


class Apply(Command):
    """Run a command that only reads, such as print, in one frame of a thread.
Usage: gthread apply ID|NAME|master FRAME COMMAND"""

    def run(self, scheduler: Scheduler, arguments: str) -> None:
        parsed = re.fullmatch(r"""("[^"]*"|'[^']*'|\S+)\s+(\d+)\s+(.+)""", arguments)
        if not parsed:
            raise gdb.GdbError("Usage: gthread apply ID|NAME|master FRAME COMMAND")
        for thread in scheduler.find(gdb.string_to_argv(parsed[1])[0]):
            GRAFT.remove()
            if not thread.has_started or int(parsed[2]) not in selected_frames(thread):
                raise gdb.GdbError(f"Thread {thread.label} has no frame {parsed[2]}.")
            with values_relocated(thread):
                gdb.execute(parsed[3])


def readable_pieces(start: int, end: int, size: int) -> Iterator[tuple[int, bytes]]:
    for address in range(start, end, size):
        piece_end = min(address + size, end)
        try:
            yield address, gdb.selected_inferior().read_memory(address, piece_end - address)
        except gdb.MemoryError:
            if size > mmap.PAGESIZE:
                yield from readable_pieces(address, piece_end, max(size // 16, mmap.PAGESIZE))


class SaveCore(gdb.Command):
    """Save a core file that has every thread's stack.
Usage: gthread gcore FILE
gdb's own gcore gives up on a mapping at its first guard page, and leaves the rest as zeros."""

    def __init__(self) -> None:
        super().__init__("gthread gcore", gdb.COMMAND_FILES, gdb.COMPLETE_FILENAME)

    def invoke(self, arguments: str, from_tty: bool) -> None:
        self.dont_repeat()
        if not arguments:
            raise gdb.GdbError("Usage: gthread gcore FILE")
        path = os.path.expanduser(arguments)
        try:
            log = gdb.execute(f"generate-core-file {path}", to_string=True)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from error
        holes = [int(address, 16) for address in re.findall(r"bytes at (0x[0-9a-f]+)", log)]
        with open(path, "r+b") as core:
            table, entry_size, count = struct.unpack("<32xQ14xHH", core.read(58))
            core.seek(table)
            segments = [struct.unpack_from("<8xQQ8xQ", core.read(entry_size)) for _ in range(count)]
            for offset, start, size in segments:
                for hole in holes:
                    if start <= hole < start + size:
                        for address, piece in readable_pieces(hole, start + size, 1 << 20):
                            core.seek(offset + address - start)
                            core.write(piece)
        print(f"Saved corefile {path}")


GRAFT = Graft()
gdb.unwinder.register_unwinder(None, GRAFT, replace=True)
Prefix()
List("list")
Backtrace("backtrace")
Backtrace("bt")
Apply("apply")
SaveCore()
