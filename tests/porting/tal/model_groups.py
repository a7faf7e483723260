"""Random moves, group comparisons and scans within one area of memory."""

from dataclasses import dataclass

from model_expressions import RELATIONS, Discard, sign
from model_program import TEST_CODE

SIZE = 48
TEMPLATES = """
STRUCT triple(*) {0}; BEGIN INT a, b, c; END;
STRUCT area(*) {0}; BEGIN
  FIXED f[0:5]; INT(32) d[0:11] = f; INT w[0:23] = f; STRING b[0:47] = f; STRUCT t(triple)[0:7] = f;
END;"""
POINTERS = """
STRING .bp := @m.b, .EXT bx := $XADR(m.b), .bn, .EXT xn;
INT .wp := @m.w, .EXT wx := $XADR(m.w), .tp(triple) := @m.w;"""


@dataclass
class View:
    name: str
    element: int
    unit: int  # Of a count that names none.
    is_bytes: bool = False


VIEWS = [
    View("m.b", 1, 1, True),
    View("bp", 1, 1, True),
    View("bx", 1, 1, True),
    View("m.w", 2, 2),
    View("wp", 2, 2),
    View("wx", 2, 2),
    View("m.d", 4, 4),
    View("m.f", 8, 8),
    View("tp", 6, 2),
    View("m.t", 6, 1, True)
]


class Groups:

    def __init__(self, program, random):
        self.program, self.random = program, random
        program.globals += TEMPLATES.format("FIELDALIGN(SHARED2)" *
                                            (program.dialect != "tal")).splitlines()

    def procedure(self, count):
        self.program.begin(
            [f"STRUCT {self.random.choice(['', '.'])}m(area);", *POINTERS.splitlines()])
        for number in range(count):
            if number % 6 == 0:
                self.memory = bytearray([0, *self.random.choices(b"\0aaaaaab\xe9", k=SIZE - 2), 0])
                self.program.add(f"m.b ':=' {list(self.memory)}")
            form, before = self.random.choice(
                [self.move, self.move, self.move_down, self.compare, self.scan]), self.memory
            while True:
                self.memory = before.copy()
                try:
                    form()
                    break
                except Discard:
                    pass
        self.program.end()

    def number(self, value):
        return self.random.choice([f"{value}", f"same({value})"])

    def place(self, view):
        index = self.random.randrange(SIZE // view.element)
        return f"{view.name}[{self.number(index)}]", index * view.element

    def amount(self, view, other):
        """A count for the operand `view`, and the bytes that it stands for."""
        word, unit = self.random.choice([("", view.unit), ("", view.unit), (" BYTES", 1),
                                         (" WORDS", 2), (" ELEMENTS", view.element)])
        count = self.random.randint(0, 20 // unit)
        length = count * unit
        return f"FOR {self.number(count)}{word}", length + length % 2 * (not view.is_bytes
                                                                         and not other.is_bytes)

    def constant(self, view):
        if view.is_bytes:
            data = bytes(self.random.choices(b"aab", k=self.random.randint(3, 5)))
            return self.random.choice([(f'"{data.decode()}"', data), (f"{list(data)}", data),
                                       (f'2 * [0, "{data.decode()}"]', 2 * (b"\0" + data))])
        return self.random.choice([('["aa", %H6162]', b"aaab"),
                                   ('2 * ["aaaa", 97D]', 2 * b"aaaa\0\0\0a")])

    def next_address(self):
        """The clause, and a statement that shows the address as an offset."""
        return self.random.choice([("-> @bn", "CALL show^int(@bn '-' @m.b)"),
                                   ("-> @xn", "CALL show^int($INT(@xn - $XADR(m.b)))")])

    def bytes_at(self, start, length):
        if start < 0 or start + length > SIZE:
            raise Discard
        return self.memory[start:start + length]

    def copy(self, to, source, length, order):
        for start in (to, source):
            self.bytes_at(start, length)
        for i in order(range(length)):
            self.memory[to + i] = self.memory[source + i]

    def move(self):
        view, parts = self.random.choice(VIEWS), []
        target, to = self.place(view)
        for _ in range(self.random.choice([1, 1, 2, 3])):
            if self.random.random() < 0.25 and view.element <= 2:
                text, data = self.constant(view)
                length = len(self.bytes_at(to, len(data)))
                self.memory[to:to + length] = data
            else:
                other = self.random.choice(VIEWS)
                (source, start), (amount, length) = self.place(other), self.amount(other, view)
                # The manuals leave open an overlap within a unit, and half a word at the end.
                if 0 < abs(to - start) < max(other.element, 1 +
                                             ("WORDS" in amount)) or length % 2 > view.is_bytes:
                    raise Discard
                text = f"{source} {amount}"
                self.copy(to, start, length, iter)
            parts.append(text)
            to += length
        clause, show = self.next_address()
        self.program.add(
            f"{target} ':=' {' & '.join(parts)} {clause}; "
            f"{show}; CALL dump(m.b, {SIZE})", to.to_bytes(2, "big"), bytes(self.memory))

    def move_down(self):
        view = self.random.choice(VIEWS[:8])
        other = self.random.choice([each for each in VIEWS if each.element == view.element])
        (target, to), (source, start) = self.place(view), self.place(other)
        count = self.random.randint(0, 20 // view.unit)
        back = (count - 1) * view.unit
        self.copy(to - back, start - back, count * view.unit, reversed)
        self.program.add(f"{target} '=:' {source} FOR {self.number(count)}; CALL dump(m.b, {SIZE})",
                         bytes(self.memory))

    def compare(self):
        view = self.random.choice(VIEWS)
        left, start = self.place(view)
        if self.random.random() < 0.3 and view.element <= 2:
            right, theirs = self.constant(view)
        else:
            other = self.random.choice([each for each in VIEWS if each.is_bytes == view.is_bytes])
            (source, at), (amount, length) = self.place(other), self.amount(other, view)
            right, theirs = f"{source} {amount}", self.bytes_at(at, length)
        ours, symbol = self.bytes_at(start, len(theirs)), self.random.choice(list(RELATIONS))
        code = sign((ours > theirs) - (ours < theirs))
        printed, clause, show = [2 if RELATIONS[symbol](code, 0) else code], "", ""
        if code and "WORDS" not in right:
            differs = start + [a == b for a, b in zip(ours, theirs)].index(False)
            printed.append(differs if view.is_bytes else differs & ~1)
            clause, show = self.next_address()
        quote = self.random.choice(["", "'"])
        self.program.add_ints(
            f"IF {left} {quote}{symbol}{quote} {right} {clause} "
            f"THEN CALL show^int(2) ELSE {TEST_CODE}; {show}", *printed)

    def scan(self):
        start, at = self.place(self.random.choice(VIEWS[:3]))
        verb, step = self.random.choice([("SCAN", 1), ("RSCAN", -1)])
        test, byte = self.random.choice(["WHILE", "UNTIL"]), self.random.choice(b"ab\xe9z")
        while self.bytes_at(at, 1)[0] and (self.memory[at] == byte) == (test == "WHILE"):
            at += step
        clause, show = self.next_address()
        self.program.add_ints(
            f"{verb} {start} {test} {self.number(byte)} {clause}; "
            f"IF $CARRY THEN CALL show^int(1) ELSE CALL show^int(0); {show}", not self.memory[at],
            at)
