"""Procedures of random assignments, with the indicators that each leaves."""

from dataclasses import replace

from model_expressions import (INT, INT32, PLACES, REAL, REAL64, RELATIONS, SUM, Discard,
                               Expressions, Machine, Variable, as_bytes, is_fixed, sign, signed,
                               width)
from model_program import TEST_CODE, type_name

KINDS = [INT, INT32, REAL, REAL64, *PLACES]
NARROW = [("STRING", INT, 8), ("UNSIGNED(5)", INT, 5), ("UNSIGNED(16)", INT, 16),
          ("UNSIGNED(21)", INT32, 21)]


class Arithmetic:

    def __init__(self, program, random):
        self.program, self.random = program, random

    def declare(self):
        """Variables of every type in every kind of storage. Returns the local declarations."""
        part, local, fields = len(self.program.procedures), [], []
        self.variables = [Variable("ticks", INT)]
        types = [(type_name(kind), kind, 0) for kind in KINDS + [INT, INT, INT32]] + NARROW
        for number, (text, kind, bits) in enumerate(types):
            name, index = f"v{part}{chr(97 + number)}", self.random.randint(-3, 3)
            forms = [(local, name, name), (local, name, name), (self.program.globals, name, name),
                     (fields, name, f"record.{name}")]
            if "UNSIGNED" not in text:
                indirection = self.random.choice(["", ".", ".EXT "])
                forms += [(local, f"{indirection}{name}[{index - 1}:{index}]", f"{name}[{index}]")]
                forms += [(self.program.globals, f"{name}^under, {name} = {name}^under", name)]
            place, declarator, reference = self.random.choice(forms)
            place.append(f"{text} {declarator};")
            self.variables.append(Variable(reference, kind, bits))
        return [*local, "STRUCT record; BEGIN INT first;", *fields, "END;"]

    def procedure(self, count, traps):
        rounds = self.random.random() < 0.5
        self.program.code.append("?ROUND" if rounds else "?NOROUND")
        is_default = traps == (self.program.dialect != "eptal")
        self.program.begin(self.declare(),
                           "" if is_default else "NO" * (not traps) + "OVERFLOW_TRAPS")
        self.machine = Machine({}, traps, rounds)
        self.maker = Expressions(self.random, self.program.dialect, self.variables)
        for variable in self.variables:
            value = self.maker.literal(self.maker.number(variable.kind), variable.kind)
            variable.store(self.machine, value.value(self.machine), value.kind)
            self.program.add(f"{variable.name} := " +
                             (f"same({value.text})" if value.kind == INT else value.text))
        forms = [self.value] * 3 + [
            self.constant, self.store, self.deposit, self.code, self.comparison, self.carry
        ]
        forms += [self.overflow] * (not traps)
        for _ in range(count):
            self.attempt(self.random.choice(forms))
        for variable in self.variables:
            self.program.add(*self.shown(variable, self.machine))
        self.program.end()

    def attempt(self, form):
        while True:
            machine = replace(self.machine, values=dict(self.machine.values))
            self.maker.constant = False
            try:
                self.program.add(*form(machine))
            except Discard:
                continue
            self.machine = machine
            return

    def shown(self, variable, machine, before=""):
        return (before + self.program.show(variable.name, variable.kind),
                as_bytes(machine.values[variable.name], variable.kind))

    def value(self, machine, constant=False):
        a = self.maker.make(self.maker.any_kind(), 3, constant)
        text, printed = self.program.show(a.text, a.kind), [as_bytes(a.value(machine), a.kind)]
        if is_fixed(a.kind):
            return f"{text}; CALL show^int($POINT({a.text}))", *printed, as_bytes(a.kind, INT)
        return text, *printed

    def constant(self, machine):
        return self.value(machine, constant=True)

    def store(self, machine):
        target = self.random.choice(self.variables)
        a = self.maker.assignment(target, self.maker.of(target.kind, 2))
        a.value(machine)
        return self.shown(target, machine, a.text + "; ")

    def deposit(self, machine):
        target = self.random.choice(
            [v for v in self.variables if v.kind in (INT, INT32) and v.bits in (0, 8)])
        text, shift, mask = self.maker.bit_field(target.bits, width(target.kind))
        a = self.maker.of(target.kind, 2)
        field = (a.value(machine) & mask) << shift
        merged = machine.values[target.name] & ~(mask << shift) | field
        target.store(machine, signed(merged, width(target.kind)), target.kind)
        return self.shown(target, machine, f"{target.name}{text} := {a.text}; ")

    def code(self, machine):
        target = self.maker.variable(self.maker.any_kind(), whole=True)
        a = self.maker.assignment(target, self.maker.of(target.kind, 2))
        return f"{a.text}; {TEST_CODE}", as_bytes(sign(a.value(machine)), INT)

    def comparison(self, machine):
        a, symbol, b, order = self.maker.comparison(1)
        code = order(a.value(machine), b.value(machine))
        return (f"IF {a.at(SUM)} {symbol} {b.at(SUM)} THEN CALL show^int(2) ELSE {TEST_CODE}",
                as_bytes(2 if RELATIONS[symbol.strip("'")](code, 0) else code, INT))

    def indicator(self, machine, name, a):
        target = self.maker.variable(a.kind, whole=True)
        if target.kind != a.kind:
            raise Discard
        self.maker.assignment(target, a).value(machine)
        return (
            f"{target.name} := {a.text}; IF ${name} THEN CALL show^int(1) ELSE CALL show^int(0)",
            as_bytes(getattr(machine, name), INT))

    def carry(self, machine):
        kind = self.random.choice([INT, INT32])
        a = (self.maker.logical(kind, 1, ("'+'", "'-'"))
             if self.random.random() < 0.5 else self.maker.arithmetic(kind, 1, ("+", "-")))
        return self.indicator(machine, "carry", a)

    def overflow(self, machine):
        return self.indicator(
            machine, "overflow",
            self.maker.arithmetic(self.random.choice([INT, INT32, 0]), 0, ("+", "-", "*")))
