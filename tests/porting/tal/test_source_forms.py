"""Source as it arrives from NonStop or Windows gives the same C++ as a clean copy."""

import re

import pytest

MAIN = b"""?NOLIST, SOURCE $data.lib.common (first,
?  second)
PROC start MAIN; ! begins here
BEGIN
  STRING text[0:4] := "12 45";
  total := limit + text[1]; -- adds
END;
"""
COMMON = b"?SECTION first\nLITERAL limit = %H1F;\n?SECTION unread\nnonsense\n"
COMMON += b"?SECTION second\nINT total;\n"

FORMS = {
    "CR LF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR CR LF": lambda text: text.replace(b"\n", b"\r\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "upper case": bytes.upper,
    "lower case": bytes.lower,
    "padded": lambda text: b"".join(line.ljust(239) + b"\n" for line in text.splitlines()),
    "tabs": lambda text: re.sub(rb" (?!45)", b"\t", text),
    "form feeds": lambda text: b"\f" + text.replace(b"\n", b"\n\f"),
    "byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
    "Latin-1 comments": lambda text: text.replace(b";\n", b"; ! Gr\xfc\xdfe \xff\\\n"),
    "no final line end": bytes.rstrip,
    "Ctrl-Z": lambda text: text + b"\x1a",
    "zeros in the last block": lambda text: text.ljust(512, b"\0"),
    "sequence numbers": lambda text: b"?COLUMNS 72\n" + b"".join(
        line.ljust(72) + b"00000010\n" for line in text.splitlines()),
}


def code(folder, main):
    """Without comments, or the namespace's name, in lower case."""
    result = folder.tal("--emit-cpp", "--no-lines", main)
    assert result.stderr == ""
    return re.sub(r"//.*|\w+_unit_\d+", "", result.stdout).lower().split()


@pytest.fixture
def clean(folder):
    folder.write("clean/main.tal", MAIN)
    folder.write("clean/common.tal", COMMON)
    return code(folder, "clean/main.tal")


@pytest.mark.parametrize("form", FORMS)
def test_text(folder, clean, form):
    folder.write("main.tal", FORMS[form](MAIN))
    folder.write("common.tal", FORMS[form](COMMON))
    assert code(folder, "main.tal") == clean


@pytest.mark.parametrize("main, common", [("MAINSRC", "COMMON"), ("Main.TAL", "Common.TAL"),
                                          ('9 "é\\ */.txt', "common")])
def test_file_names(folder, clean, main, common):
    folder.write(main, MAIN)
    (folder.path / main).with_name(common).write_bytes(COMMON)
    assert code(folder, main) == clean


def test_strings_keep_their_bytes(folder):
    text = b'Gr\xfc\xdfe \xc3\xa9a \\n ??/ %s\t! -- \xff1'
    folder.write("main.tal", b"""
PROC puts(text) LANGUAGE C; STRING .text; EXTERNAL;
PROC start MAIN; BEGIN
  STRING text[0:39] := "%s"; ! \xe4 \\
  CALL puts(text);
END;""" % text)
    folder.tal("-O0", "main.tal")
    folder.run("sh", "-c", "./a.out > printed")
    assert (folder.path / "printed").read_bytes() == text + b"\n"
