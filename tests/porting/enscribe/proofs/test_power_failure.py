"""What a power failure could leave on the disk still has every acknowledged commit, and no part of
any other.

A kill loses nothing that was written, so it cannot show a sync that is missing or late. Here strace
records each write, sync and acknowledgement of a real run. The files are then rebuilt as they could
be at some moment: a write is sure to be there only if a sync began after it and has ended, and a
new file or folder only after a sync of the folder that holds it.
"""

import random
import re
import shlex
import shutil
import signal
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.porting.enscribe.proofs import accounts
from tests.porting.enscribe.proofs.system import FUP, HERE, System, seeds

TRACED = "openat,mkdir,rename,unlink,write,pwrite64,ftruncate,fsync,fdatasync"
SECTOR = 512


class Call(NamedTuple):
    start: int  # A line of the trace.
    end: int
    name: str
    path: Path
    data: bytes = b""
    offset: int = 0


def successes(trace):
    """The first line, last line and text of each call that did not fail."""
    unfinished = {}
    for end, line in enumerate(trace.read_text().splitlines()):
        pid, text = line.split(maxsplit=1)
        start = end
        if text.endswith(" <unfinished ...>"):
            unfinished[pid] = end, text.removesuffix(" <unfinished ...>")
            continue
        if text.startswith("<..."):
            start, beginning = unfinished.pop(pid)
            text = beginning + text.partition("resumed>")[2]
        if text.rpartition(" = ")[2][:1].isdigit():
            yield start, end, text


def read_trace(trace, folder):
    """A file or folder that may be new is a "create". Relative names are in `folder`."""
    calls = []
    for start, end, text in successes(trace):
        name = text.partition("(")[0]
        strings = [bytes.fromhex(each.replace("\\x", ""))
                   for each in re.findall(r'[<"]([\\x0-9a-f]+)[>"]', text)]
        path = folder / strings[-1 if name in ("openat", "rename") else 0].decode()
        if name == "unlink":
            if any(call.path.name == "outcomes" and call.data for call in calls):
                break  # The disk process is ending.
            calls = [call for call in calls if call.path != path]
        elif name == "rename":
            old = folder / strings[0].decode()
            calls = [call._replace(path=path) if call.path == old and call.name != "create"
                     else call for call in calls] + [Call(start, end, "create", path)]
        elif name == "mkdir" or "O_CREAT" in text:
            calls.append(Call(start, end, "create", path))
        elif name != "openat":
            offset = re.search(r"(\d*)\) += ", text[-80:])[1] or 0
            calls.append(Call(start, end, name, path, b"".join(strings[1:]), int(offset)))
    return calls


class Run:
    def __init__(self, system, script):
        self.system = system
        self.files = [system.store, system.store.with_name("store-wal"),
                      system.store.with_name("store-synced")]
        self.before = {path: path.read_bytes() for path in self.files if path.exists()}
        result = system.run("strace", "-f", "--seccomp-bpf", "-qq", "-y", "-xx", "-s", "70000",
                            "-o", "trace", "-e", f"trace={TRACED}", "-e", "signal=none",
                            "sh", "-c", script)
        assert result.returncode == 0, result.stderr
        self.calls = read_trace(system.folder / "trace", system.store.parent)
        self.acknowledged = [call.start for call in self.calls
                             if call.data.startswith(b"committed ")]
        assert self.acknowledged

    def last_sync(self, path, moment):
        """When the latest sync that has ended began."""
        return max((call.start for call in self.calls
                    if call.name.endswith("sync") and call.path == path and call.end < moment),
                   default=-1)

    def is_surely_there(self, path, moment):
        made = [call.end for call in self.calls if call.name == "create" and call.path == path]
        if self.before or not made:
            return True
        folder = path.parent
        return made[0] < self.last_sync(folder, moment) and self.is_surely_there(folder, moment)

    def contents(self, path, moment, survives):
        """`survives` says whether a sector that is not yet synced has reached the disk."""
        synced = self.last_sync(path, moment)
        data = bytearray(self.before.get(path, b""))
        for call in self.calls:
            if call.path != path or call.start >= moment:
                continue
            assert call.name != "write", "the replay does not know this call"
            is_sure = call.end < synced
            if call.name == "ftruncate" and (is_sure or survives()):
                data = data[:call.offset].ljust(call.offset, b"\0")
            step = len(call.data) + 1 if is_sure else SECTOR
            for at in range(0, len(call.data), step):
                if is_sure or survives():
                    place, piece = call.offset + at, call.data[at:at + step]
                    data += bytes(max(0, place - len(data)))
                    data[place:place + len(piece)] = piece
        return data

    def outcomes(self, outcome, moment):
        return accounts.ids(outcome, [call.data.decode() for call in self.calls
                                      if call.path.name == "outcomes" and call.start <= moment])

    def audit_at(self, moment, survives=lambda: False):
        with System(self.system.folder, self.system.folder / "after") as after:
            shutil.rmtree(after.root, ignore_errors=True)
            after.store.parent.mkdir(0o700, parents=True)
            for path in self.files:
                assert self.is_surely_there(path, moment), f"{path} could be lost with a folder"
                after.store.with_name(path.name).write_bytes(self.contents(path, moment, survives))
            accounts.audit(after, self.outcomes("committed", moment),
                           self.outcomes("aborted", self.calls[-1].end))


def transfers(seed, count):
    return f"{shlex.quote(str(HERE / 'bank'))} direct {seed} 4 {count} > outcomes"


@pytest.mark.parametrize("seed", seeds(1))
def test_a_new_store(system, seed):
    generator = random.Random(seed)
    (system.folder / "commands").write_text(accounts.opening_commands(system))
    run = Run(system, f"{shlex.quote(str(FUP))} < commands && {transfers(seed, 15)}")
    for moment in run.acknowledged:
        run.audit_at(moment)
    for _ in range(10):
        moment = generator.randrange(run.acknowledged[0], run.acknowledged[-1])
        run.audit_at(moment, lambda: generator.random() < 0.97)

    # The audit would notice if syncs ended too late.
    run.calls = [call._replace(end=call.end + 100) if call.name == "fdatasync" else call
                 for call in run.calls]
    with pytest.raises(AssertionError, match="an acknowledged commit is lost"):
        run.audit_at(run.acknowledged[-1])


def nearly_fill_the_log(system):
    """One checkpoint shows how many updates the log takes."""
    system.fup("CREATE FILLER, TYPE R")
    client = system.client().do("open FILLER", "write 0")
    updates, before = 0, system.store.read_bytes()
    while system.store.read_bytes() == before:
        updates += 1
        assert updates < 50000
        client.do(f"update {updates}")
    client.do(*(f"update {number}" for number in range(updates - 150)))
    system.stop_disk_process(signal.SIGKILL)
    client.stop()


@pytest.mark.parametrize("seed", seeds(1))
def test_a_checkpoint(system, seed):
    """It moves pages from the log to the store, and then the log is used again."""
    generator = random.Random(seed)
    system.client().do("begin")  # It keeps the disk process from ending.
    system.fup(accounts.opening_commands(system))
    nearly_fill_the_log(system)
    run = Run(system, transfers(seed, 100))
    moves = [call.end for call in run.calls
             if call.path == system.store and call.data and call.start < run.acknowledged[-1]]
    assert moves and run.acknowledged[0] < moves[0]
    later = [call.end for call in run.calls if call.start > moves[-1]]
    acknowledged_later = [moment for moment in run.acknowledged if moment > moves[-1]]
    for moment in [*moves[::3], *later[:30:5], *acknowledged_later[:8:2]]:
        luck = generator.choice([0, 0.5, 0.97])
        run.audit_at(moment, lambda: generator.random() < luck)
