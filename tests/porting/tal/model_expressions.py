"""Random TAL expressions and their values, by the manuals' rules and apart from the compiler."""

import operator
import struct
from dataclasses import dataclass
from fractions import Fraction
from typing import Callable

# A type is one of these four, or the n of FIXED(n).
INT, INT32, REAL, REAL64 = "INT", "INT(32)", "REAL", "REAL(64)"
PLACES = [-1, 0, 2, 3]
CHOICE, EITHER, BOTH, NEGATION, RELATION, SUM, TERM, SHIFT, EXTRACT, SIGNED, PRIMARY = range(11)
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt
}


class Discard(Exception):
    """The manuals give no result, or the program would trap."""


def is_fixed(kind):
    return isinstance(kind, int)


def width(kind):
    return {INT: 16, INT32: 32, REAL: 32}.get(kind, 64)


def unsigned(value, bits):
    return value % (1 << bits)


def signed(value, bits):
    return unsigned(value + (1 << bits - 1), bits) - (1 << bits - 1)


def sign(value):
    return (value > 0) - (value < 0)


def exact(value, bits):
    if value != signed(value, bits):
        raise Discard
    return value


def quotient(a, b):
    if b == 0:
        raise Discard
    return int(Fraction(a, b))


def rounded(value):
    return sign(value) * int(abs(Fraction(value)) + Fraction(1, 2))


def rescaled(value, old, new, rounds=False):
    return exact((rounded if rounds else int)(value * Fraction(10)**(new - old)), 64)


def real(value, kind):
    if value and not 1e-30 < abs(value) < 1e30:
        raise Discard
    return struct.unpack("f", struct.pack("f", value))[0] if kind == REAL else float(value)


def as_bytes(value, kind):
    if kind in (REAL, REAL64):
        return struct.pack(">f" if kind == REAL else ">d", value)
    return unsigned(value, width(kind)).to_bytes(width(kind) // 8, "big")


@dataclass
class Machine:
    values: dict
    traps: bool
    rounds: bool
    carry: bool = False
    overflow: bool = False

    def wrapped(self, value, bits):
        self.overflow = value != signed(value, bits)
        return exact(value, bits) if self.traps else signed(value, bits)


@dataclass
class Expression:
    text: str
    level: int
    kind: object
    value: Callable
    is_constant: bool = False

    def at(self, level):
        return self.text if self.level >= level else f"({self.text})"


@dataclass
class Variable:
    name: str
    kind: object
    bits: int = 0  # Of a STRING or an UNSIGNED.

    def store(self, machine, value, kind):
        if is_fixed(kind):
            value = rescaled(value, kind, self.kind, machine.rounds)
        machine.values[self.name] = signed(unsigned(value, self.bits),
                                           width(kind)) if self.bits else value
        return machine.values[self.name]


class Expressions:
    """`tick` is a function that adds one to the variable `ticks` and returns it."""

    def __init__(self, random, dialect, variables):
        self.random, self.dialect, self.variables = random, dialect, variables

    def number(self, kind):
        if kind in (REAL, REAL64):
            return self.random.randint(-400, 400) / 8
        bits = width(kind)
        edge = self.random.choice([0, 1, -1, 255, 1 << bits - 1, (1 << bits - 1) - 1])
        sizes = [self.random.randint(-(1 << n), 1 << n) for n in (3, 7, bits // 2, bits - 1)]
        return signed(self.random.choice([edge, *sizes]), bits)

    def literal(self, value, kind):
        bits, minus = width(kind), "-" * (value < 0)
        pattern = unsigned(value, bits)
        if kind in (REAL, REAL64):
            forms = [f"{minus}{abs(value):.3f}{'E' if kind == REAL else 'L'}0"]
        elif kind == INT:
            forms = [f"{pattern}", f"%{pattern:o}", f"%H{pattern:X}", f"%B{pattern:b}"]
            forms += [f"{value}"] * 4 * (value > -32768)
            forms += [f'"{chr(value & 127)}"'] * 4 * (48 <= value < 123)
        elif kind == INT32:
            forms = [f"%{pattern:o}D", f"%H{pattern:X}%D"] + [f"{value}D"] * 3 * (value > -2**31)
        elif kind > 0 and value > -2**63:
            forms = [f"{minus}{abs(value) // 10**kind}.{abs(value) % 10**kind:0{kind}}F"]
        elif kind == 0:
            forms = [f"%H{pattern:X}%F"] + [f"{value}F"] * 3 * (value > -2**63)
        else:
            value = signed(value, 32)
            forms = [f"$DFIX({self.literal(value, INT32).text}, {kind})"]
        text = self.random.choice(forms)
        return Expression(text, SIGNED if text[0] == "-" else PRIMARY, kind, lambda m: value, True)

    def variable(self, kind, whole=False):
        return self.random.choice([
            v for v in self.variables
            if not (whole and v.bits) and (v.kind == kind or is_fixed(kind) and is_fixed(v.kind))
        ])

    def any_kind(self):
        return self.random.choice([INT] * 5 + [INT32] * 3 + PLACES + [REAL, REAL64])

    def make(self, kind, depth, constant=False):
        """An expression of this type, though a FIXED may have other places."""
        self.constant = constant
        return self.of(kind, depth)

    def of(self, kind, depth):
        if depth <= 0 or self.random.random() < 0.1:
            if self.constant or self.random.random() < 0.3:
                kind = self.random.choice(PLACES) if is_fixed(kind) else kind
                return self.literal(self.number(kind), kind)
            name = (variable := self.variable(kind)).name
            return Expression(name, PRIMARY, variable.kind, lambda m: m.values[name])
        forms = [self.arithmetic] * 3 + [self.function] * 3 + [self.negative, self.choice]
        if not self.constant:
            forms += [self.effect]
        if kind in (INT, INT32):
            forms += [self.logical, self.shift, self.extract]
        if kind == INT:
            forms += [self.relation, self.relation, self.condition]
        if kind in (INT, INT32) or is_fixed(kind):
            forms += [self.unsigned_term]
        while True:
            try:
                return self.random.choice(forms)(kind, depth - 1)
            except Discard:
                pass

    def node(self, text, level, kind, value, *parts):
        is_constant = all(part.is_constant for part in parts)
        if is_constant:
            value(Machine({}, traps=True, rounds=False))  # Overflow in constants is an error.
        if is_fixed(kind) and abs(kind) > 9:
            raise Discard
        return Expression(text, level, kind, value, is_constant)

    def binary(self, a, symbol, b, level, kind, compute):
        return self.node(f"{a.at(level)} {symbol} {b.at(level + 1)}", level, kind,
                         lambda m: compute(m, a.value(m), b.value(m)), a, b)

    def aligned(self, a, b):
        """The common type, and a function that brings two values to it."""
        if not is_fixed(a.kind):
            return a.kind, lambda x, y: (x, y)
        kind = max(a.kind, b.kind)
        for part in (a, b):
            if part.is_constant:
                rescaled(part.value(Machine({}, True, False)), part.kind, kind)
        return kind, lambda x, y: (rescaled(x, a.kind, kind), rescaled(y, b.kind, kind))

    def divisor(self, kind, depth):
        b = self.of(kind, depth)
        if b.is_constant and not b.value(Machine({}, True, False)):
            raise Discard
        return b

    def arithmetic(self, kind, depth, symbols=("+", "-", "*", "/")):
        symbol = self.random.choice(symbols)
        a, b = self.of(kind, depth), (self.divisor if symbol == "/" else self.of)(kind, depth)
        operation = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": quotient}[symbol]
        bits, align = width(kind), lambda x, y: (x, y)
        if symbol in "+-":
            kind, align = self.aligned(a, b)
        elif is_fixed(kind):
            kind = a.kind + b.kind if symbol == "*" else a.kind - b.kind

        def compute(m, x, y):
            x, y = align(x, y)
            if kind in (REAL, REAL64):
                return real(x / y if symbol == "/" and y else operation(x, y), kind)
            m.carry = self.carries(symbol, x, y, bits)
            return exact(operation(x, y), bits) if symbol == "/" else m.wrapped(
                operation(x, y), bits)

        return self.binary(a, symbol, b, SUM if symbol in "+-" else TERM, kind, compute)

    @staticmethod
    def carries(symbol, x, y, bits):
        x, y = unsigned(x, bits), unsigned(y, bits)
        return x + y >= 1 << bits if "+" in symbol else x >= y

    def logical(self, kind, depth, symbols=("LOR", "LAND", "XOR", "'+'", "'-'")):
        symbol = self.random.choice(symbols)
        operation = {
            "LOR": operator.or_,
            "LAND": operator.and_,
            "XOR": operator.xor,
            "'+'": operator.add,
            "'-'": operator.sub
        }[symbol]

        def compute(m, x, y):
            m.carry = self.carries(symbol, x, y, width(kind))
            return signed(operation(x, y), width(kind))

        return self.binary(self.of(kind, depth), symbol, self.of(kind, depth), SUM, kind, compute)

    def unsigned_term(self, kind, depth):
        bits = width(kind)
        if is_fixed(kind) or kind == INT32 and self.random.random() < 0.7:
            half = INT if kind == INT32 else INT32
            return self.binary(
                self.of(half, depth), "'*'", self.of(half,
                                                     depth), TERM, 0 if is_fixed(kind) else kind,
                lambda m, x, y: signed(unsigned(x, bits // 2) * unsigned(y, bits // 2), bits))
        symbol, a = self.random.choice(["'/'", "'\\'"]), self.of(INT32 if kind == INT else 0, depth)
        if a.kind not in (INT32, 0):
            raise Discard

        def compute(m, x, y):
            x, y = unsigned(x, 2 * bits), unsigned(y, bits)
            if quotient(x, y) >> bits:
                raise Discard
            return signed(x // y if symbol == "'/'" else x % y, bits)

        return self.binary(a, symbol, self.divisor(kind, depth), TERM, kind, compute)

    def masked(self, mask, depth):
        """An INT from 0 to the mask."""
        if self.random.random() < 0.5:
            return self.literal(self.random.randint(0, mask), INT)
        return self.binary(self.of(INT, depth), "LAND", self.literal(mask, INT), SUM, INT,
                           lambda m, x, y: x & y)

    def shift(self, kind, depth):
        symbol, bits = self.random.choice(["<<", ">>", "'<<'", "'>>'"]), width(kind)

        def compute(m, x, n):
            if symbol == "<<" and self.dialect == "tal":
                return unsigned(x << n, bits - 1) - ((x < 0) << bits - 1)
            return signed({">>": x >> n, "'>>'": unsigned(x, bits) >> n}.get(symbol, x << n), bits)

        return self.binary(self.of(kind, depth), symbol, self.masked(bits - 1, depth), SHIFT, kind,
                           compute)

    def bit_field(self, first, bits):
        """Its text, its distance from the right, and a mask of its width."""
        left, right = sorted(self.random.randrange(first, bits) for _ in "lr")
        return (f".<{left}>" if left == right else f".<{left}:{right}>", bits - 1 - right,
                (1 << right - left + 1) - 1)

    def extract(self, kind, depth):
        a = self.of(kind, depth)
        is_byte = any(v.name in a.text and v.bits == 8 for v in self.variables)
        text, shift, mask = self.bit_field(8 * is_byte, width(kind))
        return self.node((f"({a.text})" if a.text[-1].isdigit() else a.at(SIGNED)) + text, EXTRACT,
                         kind, lambda m: signed(a.value(m) >> shift & mask, width(kind)), a)

    def negative(self, kind, depth):
        a = self.of(kind, depth)

        def compute(m):
            value = -a.value(m)
            if kind in (REAL, REAL64) and not value:
                raise Discard  # TNS has one zero, and IEEE two.
            return value if kind in (REAL, REAL64) else m.wrapped(value, width(kind))

        return self.node("-" + a.at(PRIMARY), SIGNED, a.kind, compute, a)

    def comparison(self, depth):
        """Two operands, an operator, and a function that gives their order as -1, 0 or 1."""
        kind, symbol = self.any_kind(), self.random.choice(list(RELATIONS))
        a, b = self.of(kind, depth), self.of(kind, depth)
        if kind in (INT, INT32) and self.random.random() < 0.4:
            return a, f"'{symbol}'", b, lambda x, y: sign(
                unsigned(x, width(kind)) - unsigned(y, width(kind)))
        _, align = self.aligned(a, b)
        return a, symbol, b, lambda x, y: sign(operator.sub(*align(x, y)))

    def relation(self, kind, depth):
        a, symbol, b, order = self.comparison(depth)
        return self.binary(a, symbol, b, RELATION, INT,
                           lambda m, x, y: -RELATIONS[symbol.strip("'")](order(x, y), 0))

    def condition(self, kind, depth):
        a, b = self.of(INT, depth), self.of(INT, depth)
        text, level, value = self.random.choice([
            (f"NOT {a.at(RELATION)}", NEGATION, lambda m: not a.value(m)),
            (f"{a.at(BOTH)} AND {b.at(NEGATION)}", BOTH, lambda m: a.value(m) and b.value(m)),
            (f"{a.at(EITHER)} OR {b.at(BOTH)}", EITHER, lambda m: a.value(m) or b.value(m))
        ])
        return self.node(text, level, INT, lambda m: -bool(value(m)),
                         *([a] if level == NEGATION else [a, b]))

    def choice(self, kind, depth):
        a, b = self.of(kind, depth), self.of(kind, depth)
        if a.kind != b.kind:
            raise Discard
        if self.random.random() < 0.6:
            test = self.of(INT, depth)
            return self.node(f"IF {test.at(EITHER)} THEN {a.at(EITHER)} ELSE {b.text}", CHOICE,
                             a.kind, lambda m: (a if test.value(m) else b).value(m), test, a, b)
        index, arms = self.masked(3, depth), [a, b, a, a]
        return self.node(f"CASE {index.text} OF BEGIN {a.text}; {b.text}; OTHERWISE {a.text}; END",
                         CHOICE, a.kind, lambda m: arms[index.value(m)].value(m), index, a, b)

    def effect(self, kind, depth):
        if kind == INT and self.random.random() < 0.5:

            def tick(m):
                m.values["ticks"] = signed(m.values["ticks"] + 1, 16)
                return m.values["ticks"]

            return Expression("tick", PRIMARY, INT, tick)
        return self.assignment(self.variable(kind, whole=True), self.of(kind, depth))

    @staticmethod
    def assignment(target, a):
        if a.is_constant:
            target.store(machine := Machine({}, True, False), a.value(machine), a.kind)
        return Expression(f"{target.name} := {a.text}", CHOICE, target.kind,
                          lambda m: target.store(m, a.value(m), a.kind))

    def function(self, kind, depth):
        name, result, compute, *arguments = self.random.choice(self.functions(kind, depth))()
        return self.node(f"${name}({', '.join(a.text for a in arguments)})", PRIMARY, result,
                         lambda m: compute(*[a.value(m) for a in arguments]), *arguments)

    def functions(self, kind, depth):
        """Makers of a standard function's name, type, meaning and arguments."""
        bits, k = width(kind), self.random.choice(PLACES)
        is_real, any_real = kind in (REAL, REAL64), self.random.choice([REAL, REAL64])

        def plain(name, compute, *kinds, result=kind):
            return lambda: (name, result, compute, *[self.of(each, depth) for each in kinds])

        def absolute():
            a = self.of(kind, depth)
            return "ABS", a.kind, lambda x: abs(x) if is_real else exact(abs(x), bits), a

        def extreme():
            a, b, pick = self.of(kind, depth), self.of(kind, depth), self.random.choice([min, max])
            common, align = self.aligned(a, b)
            return pick.__name__.upper(), common, lambda x, y: pick(align(x, y)
                                                                    ) if x or y else discard(), a, b

        def whole(name):
            a = self.of(0, depth)
            return (name, kind, lambda x: exact(x, bits), a) if a.kind == 0 else discard()

        def with_places(name, source, compute):
            return lambda: (name, k, compute, self.of(source, depth), self.literal_places(k))

        def scale():
            a = self.of(0, depth)
            return "SCALE", a.kind + k, lambda x, n: rescaled(x, 0, n), a, self.literal_places(k)

        def floating():
            a = self.of(self.random.choice([INT, INT32, 0, REAL, REAL64]), depth)

            def compute(x):
                value = Fraction(x) / Fraction(10)**(a.kind if is_fixed(a.kind) else 0)
                fits = real(value, kind) == value and abs(x) < 2**53
                return real(value or x, kind) if fits else discard()

            name = ("FLT" if kind == REAL else "EFLT") + self.random.choice(["", "R"])
            return (name, kind, compute, a) if a.kind != kind else discard()

        def discard():
            raise Discard

        def from_real(name, result=kind):
            return [
                plain(name, lambda x: exact(int(x), bits), any_real, result=result),
                plain(name + "R", lambda x: exact(rounded(x), bits), any_real, result=result)
            ]

        def byte(x):
            return bytes([x & 255])

        if is_real:
            return [absolute, extreme, floating, floating]
        if kind == INT:
            return [
                absolute, extreme, *from_real("INT"), lambda: whole("INT"),
                plain("LMIN", lambda *x: min(x, key=lambda v: unsigned(v, 16)), INT, INT),
                plain("LMAX", lambda *x: max(x, key=lambda v: unsigned(v, 16)), INT, INT),
                plain("COMP", operator.invert, INT),
                plain("ALPHA", lambda x: -byte(x).isalpha(), INT),
                plain("NUMERIC", lambda x: -byte(x).isdigit(), INT),
                plain("SPECIAL", lambda x: -(not byte(x).isalnum()), INT),
                plain("INT", lambda x: signed(x, 16), INT32),
                plain("INT_OV", lambda x: exact(x, 16), INT32),
                plain("HIGH", lambda x: x >> 16, INT32),
                plain("FIXI", lambda x: exact(x, 16), 0),
                plain("FIXL", lambda x: signed(x, 16) if 0 <= x < 65536 else discard(), 0)
            ]
        if kind == INT32:
            return [
                absolute, extreme, *from_real("DBL"), lambda: whole("DBL"),
                plain("DBL", int, INT),
                plain("UDBL", lambda x: unsigned(x, 16), INT),
                plain("DBLL", lambda x, y: x << 16 | unsigned(y, 16), INT, INT),
                plain("FIXD", lambda x: exact(x, 32), 0)
            ]
        return [
            absolute, extreme, *from_real("FIX", 0), scale,
            plain("FIX", int, self.random.choice([INT, INT32]), result=0),
            with_places("IFIX", INT, lambda x, n: x),
            with_places("DFIX", INT32, lambda x, n: x),
            with_places("LFIX", INT, lambda x, n: unsigned(x, 16))
        ]

    @staticmethod
    def literal_places(places):
        return Expression(str(places), SIGNED, INT, lambda m: places, True)
