"""A store that is full, damaged, too new or another user's gives an error that says so, and stays
as it was. A store of each released format still opens."""

import lzma
import os
import random
import resource
import shutil
import signal
import sqlite3
import tempfile
from pathlib import Path

import pytest

from tests.porting.enscribe.proofs.system import FUP, HERE, System, seeds

RECORDS = [f"{number:05} " + "abcdefghij"[number % 10] * 200 for number in range(300)]


def fill(system):
    (system.folder / "records").write_text("\n".join(RECORDS))
    system.fup("""SET TYPE K, REC 4000, KEYLEN 5, EXT (1000, 1000)
                  CREATE PLAIN; LOAD ./records, PLAIN
                  CREATE SAFE; LOAD ./records, SAFE; ALTER SAFE, AUDIT""")
    system.let_disk_process_end()
    return system.store.read_bytes()


def big(number):
    return f"N{number:04}" + "x" * 3000


def commit_until_refused(client):
    """The records that were committed, and the error."""
    for number in range(500):
        client.do("begin")
        error = client.call(f"write {big(number)}")
        outcome = client.call("end" if error == "0" else "abort")
        if (error, outcome) != ("0", "0"):
            return [*map(big, range(number))], outcome if error == "0" else error
    pytest.fail("nothing was refused")


def test_a_full_disk_refuses_changes_until_there_is_room(system):
    fill(system)
    client = system.client().do("open SAFE")
    disk, unlimited = system.disk_process(), resource.RLIM_INFINITY
    resource.prlimit(disk, resource.RLIMIT_FSIZE, (300_000, unlimited))
    added, error = commit_until_refused(client)
    assert added and error == "43"
    resource.prlimit(disk, resource.RLIMIT_FSIZE, (1, unlimited))
    (system.folder / "more").write_text(big(9999))
    for command in ["COPY ./more, PLAIN", "LOAD ./more, PLAIN", "PURGEDATA PLAIN", "PURGE PLAIN !",
                    "CREATE OTHER", "ALTER PLAIN, AUDIT", "BACKUP ./backup"]:
        assert "error 43" in system.refusal(command), command
    assert not (system.folder / "backup/.enscribe/store").exists()
    assert system.records("SAFE", "SHARE") == RECORDS + added
    assert system.records("PLAIN") == RECORDS
    assert system.fup("LISTLOCKS") == "No locks\n"

    resource.prlimit(disk, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    client.do("begin", f"write {big(9999)}", "end")
    client.stop()
    system.stop_disk_process(signal.SIGKILL)
    assert system.records("SAFE") == RECORDS + added + [big(9999)]
    assert system.records("PLAIN") == RECORDS


@pytest.mark.parametrize("failure, error", [
    ("pwrite64:error=ENOSPC:when=40+", "43"),
    ("pwrite64:error=ENOSPC:when=41+", "43"),
    ("pwrite64:error=EDQUOT:when=40+", "43"),
    ("fdatasync,fsync:error=EIO:when=8+", "91"),
])
def test_a_commit_that_the_disk_refuses_is_not_acknowledged(system, failure, error):
    fill(system)
    client = system.client(under=["strace", "-f", "-o", "trace", "-e", f"inject={failure}"])
    added, given = commit_until_refused(client.do("open SAFE"))
    assert added and given == error
    client.process.stdin.close()
    system.stop_disk_process(signal.SIGKILL)
    found = system.records("SAFE")
    if error == "91" and found[-1] == big(len(added)):
        found.pop()
    assert found == RECORDS + added


def test_a_later_format_is_refused(system):
    fill(system)
    database = sqlite3.connect(system.store)
    database.execute("PRAGMA user_version = 2")
    database.close()
    before = system.store.read_bytes()
    for command in ["COPY PLAIN", "CREATE OTHER", "PURGE * !"]:
        assert "error 565" in system.refusal(command)
    assert system.client().call("open PLAIN") == "565"
    system.stop_disk_process()
    assert system.store.read_bytes() == before
    assert "format" in system.store.with_name("log").read_text()


@pytest.mark.parametrize("damage", [
    lambda store: b"not a store\n" * 1000,
    lambda store: bytes(100) + store[100:],
    lambda store: store[:len(store) // 2],
    lambda store: store[:50],
    lambda store: store.replace(b"00150 aaa", b"00150 aab"),
], ids=["other file", "no header", "half", "stump", "one bit of a record"])
def test_damage_is_reported(system, damage):
    damaged = damage(fill(system))
    system.store.write_bytes(damaged)
    assert "error 59" in system.refusal("COPY PLAIN")
    assert "error 59" in system.refusal("BACKUP ./backup")
    system.stop_disk_process()
    assert system.store.read_bytes() == damaged


def test_damage_to_the_log_is_not_taken_for_its_end(system):
    fill(system)
    client = system.client().do("open SAFE")
    for number in range(3):
        client.do("begin", f"write {big(number)}", "end")
    system.stop_disk_process(signal.SIGKILL)
    log = system.store.with_name("store-wal")
    sound = log.read_bytes()
    log.write_bytes(sound.replace(b"N0001", b"N0007"))
    assert "error 59" in system.refusal("COPY SAFE")
    system.stop_disk_process()
    assert log.read_bytes() == sound.replace(b"N0001", b"N0007")
    log.write_bytes(sound)
    assert system.records("SAFE") == RECORDS + [*map(big, range(3))]


@pytest.mark.parametrize("seed", seeds(1))
def test_no_damage_gives_wrong_records(system, seed):
    generator = random.Random(seed)
    store = fill(system)
    refusals = 0
    for _ in range(20):
        damaged = bytearray(store)
        at = generator.randrange(generator.choice([100, 8192, len(store), len(store)]))
        damaged[at] ^= 1 << generator.randrange(8)
        system.store.write_bytes(damaged)
        result = system.run(FUP, "COPY PLAIN; COPY SAFE")
        found = result.stdout.splitlines()
        assert found == (RECORDS * 2)[:len(found) if result.returncode else None], at
        assert not result.returncode or "error 59" in result.stderr or 60 <= at < 64, at
        refusals += result.returncode
        system.stop_disk_process(signal.SIGKILL)
        for path in system.store.parent.glob("store-*"):
            path.unlink()
    assert refusals > 5


def test_only_the_owner_can_reach_the_store(system):
    mask = os.umask(0)
    try:
        system.client().do("begin")
        system.fup("CREATE A; BACKUP ./backup")
    finally:
        os.umask(mask)
    for folder in [system.store.parent, system.folder / "backup/.enscribe"]:
        assert folder.stat().st_mode & 0o077 == 0


def test_another_user_is_refused():
    nobody = 65534
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, System(Path(folder)) as system:
        try:
            os.chown(shutil.copy(FUP, folder), nobody, nobody)
        except OSError:
            pytest.skip("there is no second user to be")
        before = fill(system)

        def check_refused():
            for command in ["COPY PLAIN", "PURGE PLAIN !", "CREATE OTHER", "LISTLOCKS"]:
                result = system.run("./nonstop-fup", command, user=nobody, group=nobody)
                assert (result.returncode, result.stdout) == (1, "")
                assert "error 48" in result.stderr

        for path in [system.folder, system.root]:
            path.chmod(0o777)
        check_refused()
        assert system.store.read_bytes() == before
        client = system.client().do("open PLAIN")
        check_refused()
        # Even if the owner is careless.
        for path in [system.store.parent, *system.store.parent.iterdir()]:
            path.chmod(0o777)
        check_refused()
        assert client.call("read") == "0 " + RECORDS[0]


def test_format_1_opens_whole(system):
    """The fixture is never to be made again: it stands for the stores that users have."""
    system.store.parent.mkdir(0o700, parents=True)
    system.store.write_bytes(lzma.decompress((HERE / "fixtures/format_1.xz").read_bytes()))
    system.environment["TZ"] = "UTC"
    listing = system.fup("INFO $*.*.*, DETAIL") + system.fup(
        (HERE / "fixtures/format_1_listing.fup").read_text())
    assert listing == (HERE / "fixtures/format_1.expected").read_text()
    assert system.records("$DATA.SHOP.WIDE") == ["0123456789" * 2700]
    client = system.client().do("open $DATA.SHOP.PARTS", "altkey RG NO")
    assert [client.call("read") for _ in range(3)] == ["0 AAANO1", "0 ABBNO3", "1"]
    client.do("begin")
    assert client.call("write ZZZEA1") == "10"
    client.do("write ZZZEA9", "end")
