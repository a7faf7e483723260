"""Random SHARED2 structures, and where each field's bits lie."""

from dataclasses import dataclass, field

from model_expressions import INT, INT32, Expressions, signed

SCALARS = {"STRING": (8, INT), "INT": (16, INT), "INT(32)": (32, INT32), "FIXED": (64, 0)}


def round_up(position, bits):
    return -(-position // bits) * bits


@dataclass
class Field:
    name: str
    type: str
    bits: int = 0
    bounds: tuple = ()
    members: list = field(default_factory=list)
    template: str = ""
    redefines: str = ""

    def indexes(self):
        return range(self.bounds[0], self.bounds[1] + 1) if self.bounds else [None]

    def is_packed(self):
        return self.type == "BIT_FILLER" or self.type.startswith("UNSIGNED")

    def is_bytewise(self):
        """Whether it may begin on an odd byte."""
        if self.members:
            return not self.template and self.members[0].is_bytewise()
        return self.type in ("STRING", "FILLER")

    def text(self):
        if "FILLER" in self.type:
            return f"{self.type} {self.bits // 8 if self.type == 'FILLER' else self.bits};"
        return "".join([
            f"{self.type} {self.name}", f"({self.template})" * bool(self.template),
            "[{}:{}]".format(*self.bounds) if self.bounds else "",
            f" = {self.redefines}" * bool(self.redefines), ";",
            body(self.members) if self.members and not self.template else ""
        ])


def body(members):
    return f" BEGIN {' '.join(member.text() for member in members)} END;"


def lay_out(members, position, path, leaves):
    """Adds (path, field, first bit) for each element to `leaves`, and returns the end."""
    starts, in_run = {}, False
    for member in members:
        end = position
        if member.redefines:
            position = starts[member.redefines]
        elif member.is_packed() and in_run and not member.bounds:
            if position % 16 + member.bits > (16 if member.bits <= 16 else 32):
                position = round_up(position, 16)
        else:
            position = round_up(position, 8 if member.is_bytewise() and not in_run else 16)
        in_run = member.is_packed()
        for index in member.indexes():
            if not index:
                starts[member.name] = position
            if member.members:
                position = lay_out(member.members, position, [*path, (member.name, index)], leaves)
                position = round_up(position, 8 if member.is_bytewise() else 16)
            else:
                if "FILLER" not in member.type:
                    leaves.append(([*path, (member.name, index)], member, position))
                position += member.bits
        if member.redefines:
            position = end
    return round_up(position, 16) if in_run else position


class Layouts:

    def __init__(self, program, random):
        self.program, self.random, self.names, self.templates = program, random, 0, []
        self.maker = Expressions(random, program.dialect, [])

    def name(self):
        self.names += 1
        return f"f{self.names}"

    def bounds(self):
        low = self.random.choice([0, 0, 1, -1, -2, 7, -300])
        return self.random.choice([(), (low, low + self.random.randint(0, 2))])

    def scalar(self):
        kind = self.random.choice(["STRING", "STRING", *SCALARS])
        return Field(self.name(), kind, SCALARS[kind][0], self.bounds())

    def packed(self):
        if self.random.random() < 0.25:
            bits = self.random.choice([1, 2, 4, 8])
            return [Field(self.name(), f"UNSIGNED({bits})", bits, (0, self.random.randint(0, 9)))]
        sizes = [
            self.random.randint(1, self.random.choice([7, 16, 31]))
            for _ in range(self.random.randint(1, 5))
        ]
        return [
            Field(self.name(),
                  "BIT_FILLER" if i and self.random.random() < 0.2 else f"UNSIGNED({bits})", bits)
            for i, bits in enumerate(sizes)
        ]

    def redefinition(self, old):
        if old.bounds and 0 not in old.indexes():
            return []
        room = old.bits * (old.bounds[1] + 1 if old.bounds else 1)
        kind = "STRING" if old.type == "STRING" else self.random.choice(["STRING", "INT"])
        bits = SCALARS[kind][0]
        return [Field(self.name(), kind, bits, (0, room // bits - 1), redefines=old.name)]

    def members(self, depth):
        members = []
        for _ in range(self.random.randint(1, 3 + depth)):
            roll = self.random.random()
            if roll < 0.2 and not (members and members[-1].is_packed()):
                members += self.packed()
            elif roll < 0.3 and members:
                members.append(Field("", "FILLER", 8 * self.random.randint(1, 3)))
            elif roll < 0.55 and depth:
                members.append(
                    Field(self.name(), "STRUCT", 0, self.bounds(), self.members(depth - 1)))
            elif roll < 0.65 and self.templates:
                name, theirs = self.random.choice(self.templates)
                members.append(Field(self.name(), "STRUCT", 0, self.bounds(), theirs, name))
            else:
                members.append(self.scalar())
                members += self.redefinition(members[-1]) * (self.random.random() < 0.3)
        return members

    def template(self, depth):
        while True:
            members = self.members(depth)
            size = lay_out(members, 0, [], [])
            if size <= 8 * 200:
                break
        name = self.name()
        self.program.globals.append(
            f"STRUCT {name}(*) {'FIELDALIGN(SHARED2)' * (self.program.dialect != 'tal')};" +
            body(members))
        return name, members

    def reference(self, path, constant=False):

        def subscript(index):
            if index is None:
                return ""
            return f"[{index}]" if constant or self.random.random() < 0.5 else f"[same({index})]"

        return ".".join(name + subscript(index) for name, index in path)

    def procedure(self, count):
        """Reads and writes fields of painted occurrences, and shows all of their bytes."""
        self.templates = self.templates[-1:] + [self.template(0)]
        template, members = self.template(2)
        low, leaves = self.random.randint(-2, 2), []
        bits = lay_out([Field("s", "STRUCT", 0, (low, low + 1), members, template)], 0, [], leaves)
        image = int.from_bytes(bytes((i * 37 + 1) % 256 for i in range(bits // 8)), "big")
        self.program.begin(
            [f"STRUCT {self.random.choice(['', '.', '.EXT '])}s({template})[{low}:{low + 1}];"])
        self.program.add(f"CALL paint(s[{low}], {bits // 8})")
        for _ in range(count):
            path, leaf, position = self.random.choice(leaves)
            kind = INT if leaf.bits <= 16 else INT32 if leaf.bits <= 32 else 0
            size, shift, mask = {
                INT: 2,
                INT32: 4,
                0: 8
            }[kind], bits - position - leaf.bits, (1 << leaf.bits) - 1
            self.program.add(self.program.show(self.reference(path), kind),
                             (image >> shift & mask).to_bytes(size, "big"))
            value = signed(self.random.getrandbits(8 * size), 8 * size)
            self.program.add(f"{self.reference(path)} := {self.maker.literal(value, kind).text}")
            image = image & ~(mask << shift) | (value & mask) << shift
            offset = f"$BITOFFSET({self.reference([(template, None), *path[1:]], constant=True)})"
            self.program.add_ints(self.program.show(offset), position % (bits // 2))
        self.program.add(f"CALL dump(s[{low}], {bits // 8})", image.to_bytes(bits // 8, "big"))
        self.program.end()
