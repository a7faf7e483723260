"""nonstop-fup, as its users run it."""

import os
import pty
import re
from pathlib import Path

import pytest

from tests.porting.enscribe.proofs.system import FUP, wait_for

PARTS = ["AAANO", "ABAEA", "ABBNO", "ABCEA", "ACA  "]
REGIONS = ["RGEAABA", "RGEAABC", "RGNOAAA", "RGNOABB"]
CREATE_PARTS = """\
SET TYPE K, REC 8, KEYLEN 3
SET ALTKEY ("RG", KEYOFF 3, KEYLEN 2, NULL " "), ALTFILE (0, PARTS0)
CREATE PARTS
"""


@pytest.fixture
def parts(system):
    (system.folder / "parts").write_text("\n".join(reversed(PARTS)) + "\n")
    system.fup(CREATE_PARTS + "COPY ./parts, PARTS")
    return system


def names(system, pattern="*"):
    return re.findall(r"(?m)^\$\S+", system.fup(f"INFO {pattern}"))


def parameters(system, file):
    lines = system.fup(f"INFO {file}, DETAIL").splitlines()
    return [line.strip() for line in lines[2:-3]]


def test_usage(system):
    assert system.run(FUP, "--help").stdout.startswith("usage: nonstop-fup")
    assert system.run(FUP, "--version").stdout.startswith("nonstop-fup (nonstop-gthread) ")
    assert system.run(FUP, "--nothing").returncode == 2
    assert system.run(FUP, "create", "a;", "info").stdout.startswith("Created $DATA.WORK.A\nFILE")
    with open("/dev/full", "w") as full:
        assert system.start(FUP, "INFO", stdout=full).wait() == 1


def test_create_makes_the_key_files(parts):
    assert parts.records("PARTS") == PARTS
    assert parts.records("PARTS0") == REGIONS
    assert re.search(r"\$DATA.WORK.PARTS +0 +\d+ +\d{4}-\d\d-\d\d \S+ +\d+ +OOOO +K +8 +4096\n",
                     parts.fup("INFO PARTS"))
    parts.fup("CREATE $OTHER.SUB.TWIN, LIKE PARTS, ALTFILE (0, TWIN0), CODE 1001, AUDIT")
    assert parameters(parts, "$OTHER.SUB.TWIN") == [
        "TYPE K", "CODE 1001", "FORMAT 1", "REC 8", "BLOCK 4096", "KEYLEN 3", "MAXEXTENTS 16",
        "EXT (1, 1)", "AUDIT", 'ALTKEY ("RG", FILE 0, KEYOFF 3, KEYLEN 2, NULL 32)',
        "ALTFILE (0, $DATA.WORK.TWIN0)"]
    assert " 0A " in parts.fup("INFO TWIN0")
    assert "PARTS0: error 10" in parts.refusal("CREATE HALF, LIKE PARTS")
    assert names(parts, "HA??") == []


def test_a_script_as_ddl_writes_it(system):
    system.fup("""\
        < SCHEMA PRODUCED DATE - TIME :  1/02/1999 - 10:00:00
        RESET
           SET ALTKEY (21063, KEYOFF 3, KEYLEN 2, FILE 0, NO UPDATE, UNIQUE)
           SET NO ALTCREATE
           SET ALTFILE (0, PARTS0)
           SET TYPE K
           SET KEYOFF 0
           SET KEYLEN 3
           SET REC 8
           SET BLOCK 4096
           SET IBLOCK 4096
           SET EXT(4, 32)
           SET MAXEXTENTS 100
           SET AUDIT, BUFFERED, COMPRESS
        CREATE PARTS
           RESET
           SET TYPE K, KEYLEN 4, REC 7
        CREATE PARTS0
        """)
    key = 'ALTKEY ("RG", FILE 0, KEYOFF 3, KEYLEN 2, UNIQUE, NO UPDATE)'
    assert key in parameters(system, "PARTS")
    assert names(system) == ["$DATA.WORK.PARTS", "$DATA.WORK.PARTS0"]


def test_set_show_and_reset(system):
    shown = system.fup('SET TYPE 2, REC 9, AUDIT, EXT 7, ALTKEY (1, KEYLEN 2), ALTFILE (0, k)\n'
                       'CREATE A, REC 20; RESET AUDIT, EXT; SHOW').partition("WORK.K\n")[2]
    assert shown == ("SET TYPE E\nSET REC 9\nSET EXT (1, 1)\n"
                     "SET ALTKEY (1, FILE 0, KEYOFF 0, KEYLEN 2)\nSET ALTFILE (0, K)\n")
    assert system.fup(shown + "SHOW") == shown
    assert system.fup(shown + "RESET; SHOW") == "SET TYPE U\nSET EXT (1, 1)\n"
    assert system.run(FUP, "ALLOW 1 ERRORS; SET REC 5, TYPE X; SHOW").stdout.count("REC") == 0


def test_a_file_as_an_editor_saved_it(system):
    text = ("\ufeff-- parts\r\n\r\nset type k,\trec 8, &  \r\n  keylen 3 -- the key\r\n"
            "volume $shop.stock;create Parts")
    assert system.fup(text) == "Created $SHOP.STOCK.PARTS\n"
    assert "UTF-16" in system.refusal(text.encode("utf-16-le"))


@pytest.mark.parametrize("command, cause", [
    ("FROB", "there is no command 'FROB'"),
    ("SET REC 0", "expected REC from 1 to 27648, not '0'"),
    ("SET TYPE K REC 8", "expected the end of the command, not 'REC'"),
    ('SET ALTKEY ("ABC", KEYLEN 1)', "expected one or two characters, not 'ABC'"),
    ("CREATE A, TYPE K", "TYPE K needs a KEYLEN"),
    ("CREATE A, TYPE K, KEYLEN 9, REC 8", "the key ends beyond REC 8"),
    ("CREATE A, TYPE E, REC 5000", "REC 5000 is too long for the BLOCK"),
    ('CREATE A, TYPE E, ALTKEY ("K", KEYLEN 1)', "ALTFILE 0 is not named"),
    ('CREATE "a\'; DROP TABLE x"', "'a'; DROP TABLE x' is not a Guardian file name"),
    ("PURGE ./parts !", "'./parts' is not a Guardian file name"),
    ("PURGE *", "PURGE needs a ! when there is no terminal to ask at"),
    ("INFO ABSENT", "cannot find ABSENT: error 11: No such file\n"),
    ("COPY my-parts.txt", "'my-parts.txt' is not a Guardian file name; a Linux path needs a /"),
    ('COPY "./$(touch x)"', "cannot open './$(touch x)': No such file"),
    ("COPY ./", "record 1 of './': cannot read './': Is a directory"),
    ("OBEY ./absent", "cannot open './absent': No such file"),
    ("VOLUME $A.B.C", "'$A.B.C' is not a volume or a subvolume"),
])
def test_a_bad_command_gives_its_line_and_ends_the_run(system, command, cause):
    result = system.run(FUP, text=f"-- first\n\n{command}\nSHOW\n")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"nonstop-fup: standard input:3: error: {cause}")


def test_obey_and_allow(system):
    (system.root / "data/work").mkdir(parents=True)
    (system.root / "data/work/inner").write_text("CREATE A\nSET REC 1, &\n  X\nCREATE B\n")
    assert system.refusal("OBEY inner\nCREATE C").startswith("nonstop-fup: inner:3: error: ")
    assert names(system, "?") == ["$DATA.WORK.A"]
    assert system.run(FUP, "ALLOW 2 SEVERE ERRORS; OBEY INNER; EXIT; CREATE C").returncode == 1
    assert names(system, "?") == ["$DATA.WORK.A", "$DATA.WORK.B"]
    assert system.refusal("ALLOW 1 ERRORS; X; Y; Z").count("\n") == 2
    (system.folder / "loop").write_text("OBEY ./loop")
    assert "nest only 4 deep" in system.refusal("OBEY ./loop")


def test_a_terminal_is_asked_and_survives_errors(parts):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"nonsense\npurge parts*\nn\ny\nexit\n")
    assert parts.start(FUP, stdin=terminal).wait() == 0
    assert names(parts) == ["$DATA.WORK.PARTS"]
    assert parts.records("PARTS") == PARTS


def test_purge_and_purgedata(parts):
    parts.fup("CREATE A1; CREATE A2; CREATE B; CREATE C; PURGE ! (A?, C)")
    client = parts.client().do("open PARTS")
    assert "PARTS: error 12" in parts.refusal("PURGE (PARTS, B)!")
    assert names(parts) == ["$DATA.WORK.PARTS", "$DATA.WORK.PARTS0"]
    client.do("close")
    parts.fup("ALTER PARTS, AUDIT")
    client.do("open PARTS", "begin", "lock", "close")
    assert "error 80" in parts.refusal("PURGEDATA PARTS")
    client.do("end")
    parts.fup("PURGEDATA PARTS")
    assert parts.records("PARTS") == parts.records("PARTS0") == []


def test_alter_adds_and_deletes_keys(parts):
    parts.fup('ALTER PARTS, CODE 7, ALTKEY ("TH", FILE 1, KEYOFF 2, KEYLEN 1), '
              "ALTFILE (1, PARTS1); LOADALTFILE 1, PARTS")
    assert parts.records("PARTS1", "FIRST 3") == ["THBABB", "THCABC"]
    assert "delete it first" in parts.refusal("ALTER PARTS, DELALTFILE 0")
    assert "cannot change REC" in parts.refusal("ALTER PARTS, REC 9")
    assert "cannot change ODDUNSTR" in parts.refusal("ALTER PARTS, NO ODDUNSTR")
    parts.fup('ALTER PARTS, DELALTKEY "RG", DELALTFILE 0, AUDIT')
    assert parameters(parts, "PARTS")[-2:] == ['ALTKEY ("TH", FILE 0, KEYOFF 2, KEYLEN 1)',
                                               "ALTFILE (0, $DATA.WORK.PARTS1)"]
    assert " 0A " in parts.fup("INFO PARTS1")
    assert parts.client().do("open PARTS", "altkey TH C").call("read") == "0 ABCEA"


def test_a_longer_key_needs_a_new_key_file(parts):
    parts.fup('ALTER PARTS, ALTKEY ("LG", KEYLEN 3)')
    assert "PURGE it" in parts.refusal("LOADALTFILE 0, PARTS")
    parts.fup("PURGE PARTS0!; LOADALTFILE 0, PARTS")
    assert parts.records("PARTS0", "COUNT 1") == ["LGAAAAAA"]


def test_copy_adds_and_stops_at_a_bad_record(parts):
    (parts.folder / "more").write_bytes(b"\xef\xbb\xbfBBBNO\r\n\r\nAAAXX\r\nCCCNO")
    assert re.search(r"record 3 of './more'.*error 10.*before it: 1 record\)",
                     parts.refusal("COPY ./more, PARTS"))
    assert parts.fup("COPY ./more, PARTS, FIRST 3") == "Copied 1 record\n"
    assert parts.records("PARTS") == PARTS + ["BBBNO", "CCCNO"]
    (parts.folder / "long").write_text("DDD456789\n")
    assert "it has 9 bytes" in parts.refusal("COPY ./long, PARTS")
    assert "cut short: 1 record" in parts.run(FUP, "COPY PARTS,, COUNT 1, RECOUT 4").stderr
    assert "the same file" in parts.refusal("COPY PARTS, $data.work.parts, SHARE")
    assert "error 75" in parts.refusal("ALTER PARTS, AUDIT; COPY ./parts, PARTS")
    assert "error 80" in parts.refusal("LOAD ./parts, PARTS")
    parts.client().do("open PARTS")
    assert "error 12" in parts.refusal("COPY PARTS")
    assert parts.records("PARTS", "SHARE, FIRST 1, COUNT 2") == PARTS[1:3]


def test_load_replaces_all_or_nothing(parts):
    many = [f"{number:03}NO" for number in range(1000)]
    (parts.folder / "many").write_text("\n".join(reversed(many)))
    (parts.folder / "twice").write_text("\n".join(["", *many[:700], "005EA", *many[700:]]))
    (parts.folder / "empty").write_text("")
    assert re.search("record 702 .*error 10.*nothing was loaded",
                     parts.refusal("LOAD ./twice, PARTS"))
    assert "EMPTYOK" in parts.refusal("LOAD ./empty, PARTS")
    assert parts.records("PARTS") == PARTS
    assert "LOADALTFILE" in parts.fup("LOAD ./many, PARTS")
    assert (parts.records("PARTS"), parts.records("PARTS0")) == (many, REGIONS)
    parts.fup("LOADALTFILE 0, PARTS")
    assert parts.records("PARTS0") == [f"RGNO{record[:3]}" for record in many]
    parts.fup("LOAD ./empty, PARTS, EMPTYOK")
    assert parts.records("PARTS") == []


def test_linux_files_are_added_to_or_replaced(parts):
    out = parts.folder / "out"
    out.write_text("first")
    out.chmod(0o600)
    parts.fup('COPY PARTS, ./out, FIRST 3, TRIM " "')
    assert out.read_text() == "first\nABCEA\nACA\n"
    assert "shorter than RECOUT" in parts.refusal("LOAD PARTS, ./out, RECOUT 6")
    assert out.read_text() == "first\nABCEA\nACA\n"
    parts.fup('LOAD PARTS, ./out, COUNT 2, RECOUT 6, PAD "."')
    assert (out.read_text(), out.stat().st_mode & 0o777) == ("AAANO.ABAEA.", 0o600)
    assert sorted(path.name for path in parts.folder.glob("out*")) == ["out"]
    assert parts.fup("COPY PARTS, /dev/stdout, COUNT 1") == "AAANO\n"
    assert "No space left" in parts.refusal("COPY PARTS, /dev/full")
    assert "the same file" in parts.refusal("COPY ./out, ./root/../out")
    parts.fup("CREATE TEXT, CODE 101; COPY PARTS, TEXT, RECOUT 5")
    assert (parts.root / "data/work/text").read_text().splitlines() == PARTS
    assert parts.records("TEXT", "RECIN 80") == PARTS


@pytest.mark.parametrize("kind", ["K, KEYLEN 1", "R", "E"])
def test_binary_records_arrive_and_leave_unchanged(system, kind):
    records = [bytes([byte]) * (1 + byte % 7) for byte in range(256)]
    counted = b"".join(len(each).to_bytes(2, "big") + each + bytes(len(each) % 2)
                       for each in records)
    (system.folder / "in").write_bytes(counted)
    (system.folder / "fixed").write_bytes(bytes(range(256)))
    system.fup(f"SET TYPE {kind}, EXT 100; CREATE A; CREATE B; LOAD ./in, A, VARIN; COPY A, B\n"
               "COPY B, ./out, VAROUT; LOAD ./fixed, B, RECIN 16; LOAD B, ./again, RECOUT 16")
    assert (system.folder / "out").read_bytes() == counted
    assert (system.folder / "again").read_bytes() == bytes(range(256))
    assert system.records("A", "FIRST 10, COUNT 1") == [r"\x0A" * 4]
    assert system.records("A", "FIRST 255, HEX") == ["FF FF FF FF"]
    assert "not a line of text" in system.refusal("COPY A, ./text")
    assert "not plain text" in system.refusal("LOAD ./fixed, A")
    assert "ends after 6 of 10 bytes" in system.refusal("LOAD ./fixed, A, RECIN 10")


def test_empty_slots_and_unstructured_files(system):
    (system.folder / "in").write_text("\na\n\n\nb\n")
    system.fup("CREATE R, TYPE R; LOAD ./in, R, NO COMPACT; COPY ./in, R")
    assert system.records("R") == ["a", "b", "a", "b"]
    assert system.records("R", "NO COMPACT") == ["", "a", "", "", "b", "a", "b"]
    (system.folder / "bytes").write_text("x" * 299)
    system.fup("CREATE U, ODDUNSTR; LOAD ./bytes, U; COPY R, U")
    assert system.records("U") == ["x" * 132, "x" * 132, "x" * 35 + "abab"]


def test_listlocks_finds_a_hung_wait(parts):
    parts.fup("CREATE SLOTS, TYPE R; COPY ./parts, SLOTS; ALTER PARTS, AUDIT")
    assert parts.fup("LISTLOCKS") == "No locks\n"
    holder = parts.client("$HOLD").do("open SLOTS", "position 2", "lock")
    holder.do("open PARTS", "begin", "lock")
    waiter = parts.client().do("open PARTS")
    waiter.start("read")
    table = wait_for(lambda: "waits" in (text := parts.fup("LISTLOCKS")) and text, "the wait")
    rows = [re.split("  +", line) for line in table.splitlines()]
    transaction, held_by = rows[1][3], [str(holder.process.pid), "$HOLD"]
    assert rows == [["FILE", "KEY", "STATE", "TRANSACTION", "PID", "PROCESS"],
                    ["$DATA.WORK.PARTS", "'AAA'", "holds", transaction, *held_by],
                    ["$DATA.WORK.PARTS", "'AAA'", "waits to read", str(waiter.process.pid)],
                    ["$DATA.WORK.SLOTS", "slot 2", "holds", *held_by]]
    assert "PARTS" not in parts.fup("LISTLOCKS S*")
    parts.fup(f"ABORT TRANSACTION {transaction}")
    assert (waiter.result(), holder.call("end")) == ("0 AAANO", "94")
    holder.stop()
    wait_for(lambda: parts.fup("LISTLOCKS") == "No locks\n", "the dead holder's lock to go")


def test_backup_and_restore(parts):
    parts.fup("ALTER PARTS, AUDIT")
    parts.client().do("open PARTS", "begin", "write NEWNO")
    parts.fup("BACKUP ./saved")
    assert "error 10" in parts.refusal("BACKUP ./saved")
    for root, command in [("saved", "BACKUP ./restored"), ("restored", "COPY PARTS; COPY PARTS0")]:
        with type(parts)(parts.folder, parts.folder / root) as other:
            output = other.fup(command)
    assert output.splitlines() == PARTS + REGIONS


def test_the_manual_s_session(system):
    """Each block of commands on FUP's page runs, and prints the block that follows it."""
    page = Path("docs/nonstop/commands/nonstop-fup.md").read_text()
    examples = re.findall(r"(?s)```sh\n(.*?)```\n```text\n(.*?)```", page)
    assert examples
    system.environment["PATH"] += f":{FUP.parent}"
    for commands, output in examples:
        result = system.run("bash", "-e", "-c", commands)
        assert (result.stderr, result.stdout) == ("", output)
