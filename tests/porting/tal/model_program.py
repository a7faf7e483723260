"""A TAL program, and beside it the lines that it must print."""

import textwrap

from model_expressions import INT, INT32, REAL, REAL64, as_bytes

SHOW = {INT: "show^int", INT32: "show^int32", REAL: "show^real", REAL64: "show^real64"}
TEST_CODE = "IF < THEN CALL show^int(-1) ELSE IF > THEN CALL show^int(1) ELSE CALL show^int(0)"

OUTPUT = """
?SOURCE $SYSTEM.SYSTEM.EXTDECS0 (MYTERM, OPEN, WRITEX)
PROC dump(data, count); STRING .EXT data; INT count;
BEGIN
  STRING hex = 'P' := "0123456789abcdef";
  INT i;
  FOR i := 0 TO count - 1 DO
  BEGIN
    line[2 * i] := hex[data[i].<8:11>];
    line[2 * i + 1] := hex[data[i].<12:15>];
  END;
  CALL WRITEX(terminal, line, 2 * count);
END;
PROC show^int(v); INT v; BEGIN CALL dump(v, 2) END;
PROC show^int32(v); INT(32) v; BEGIN CALL dump(v, 4) END;
PROC show^fixed(v); FIXED(*) v; BEGIN CALL dump(v, 8) END;
PROC show^real(v); REAL v; BEGIN CALL dump(v, 4) END;
PROC show^real64(v); REAL(64) v; BEGIN CALL dump(v, 8) END;
INT PROC tick; BEGIN RETURN ticks := ticks '+' 1 END;
INT PROC same(v); INT v; BEGIN RETURN v '+' terminal '-' terminal END;
PROC paint(data, count); STRING .EXT data; INT count;
BEGIN
  INT i;
  FOR i := 0 TO count - 1 DO data[i] := i * 37 + 1;
END;
"""


def type_name(kind):
    return kind if kind in SHOW else f"FIXED({kind})"


class Program:

    def __init__(self, dialect):
        self.dialect = dialect
        self.globals = ["INT terminal, ticks := 0;", "STRING .line[0:1999];"]
        self.code = []
        self.procedures = []
        self.expected = []  # Each line of output, with the statement that prints it.

    def begin(self, declarations, attributes=""):
        self.procedures.append(f"part^{len(self.procedures)}")
        self.code += [f"PROC {self.procedures[-1]} {attributes};", "BEGIN", *declarations]

    def end(self):
        self.code.append("END;")

    def add(self, statement, *printed):
        self.code.append(statement + ";")
        self.expected += [(data.hex(), statement) for data in printed]

    @staticmethod
    def show(text, kind=INT):
        return f"CALL {SHOW.get(kind, 'show^fixed')}({text})"

    def add_ints(self, statement, *values):
        self.add(statement, *[as_bytes(value, INT) for value in values])

    def text(self):
        main = [
            "PROC start MAIN;", "BEGIN", "INT name[0:11];", "CALL MYTERM(name);",
            "CALL OPEN(name, terminal);", *[f"CALL {name};" for name in self.procedures], "END;"
        ]
        lines = [
            f"! dialect: {self.dialect}", *self.globals, *OUTPUT.splitlines(), *self.code, *main
        ]
        return "".join(
            textwrap.fill(
                line, 120, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False) +
            "\n" for line in lines)
