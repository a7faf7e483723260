"""Processes of every kind are killed at random while money moves, and the books still balance."""

import itertools
import random
import time
from pathlib import Path

import pytest

from tests.porting.enscribe.proofs import accounts
from tests.porting.enscribe.proofs.system import (HERE, PATHCOM, System, is_running, kill, seeds,
                                                  wait_for)

VICTIMS = ["requester", "server", "monitor", "disk process"]


class Bank:
    def __init__(self, system):
        self.system = system
        self.numbers = itertools.count(1)
        self.outcomes = system.folder / "outcomes"
        self.seen = set()
        system.fup(accounts.opening_commands(system))
        self.start_monitor()
        self.requesters = [self.start_requester(), self.start_requester()]

    def start_monitor(self):
        self.monitor = self.system.start(PATHCOM, "--monitor", "$BANK")
        # PATHCOM would start a monitor of its own if it came first.
        wait_for(lambda: f" {self.monitor.pid} " in Path("/proc/locks").read_text(), "the monitor")
        result = self.system.run(PATHCOM, "$BANK", text=f"""
            START PATHWAY COLD !
            SET SERVER PROGRAM "{HERE}/bank", PROCESSTYPE OSS, ARGLIST server
            ADD SERVER TELLER, TMF ON, MAXSERVERS 6, NUMSTATIC 6, AUTORESTART 1000
            START SERVER *
            """)
        assert result.returncode == 0, result.stderr

    def start_requester(self):
        with self.outcomes.open("a") as output:
            return self.system.start(HERE / "bank", "pathsend", str(next(self.numbers)), "2",
                                     "99999", stdout=output)

    def servers(self):
        """The monitor's descendants that run the bank."""
        found, family = [], [self.monitor.pid]
        for pid in family:
            try:
                for task in Path(f"/proc/{pid}/task").iterdir():
                    family += map(int, (task / "children").read_text().split())
                if Path(f"/proc/{pid}/comm").read_text() == "bank\n":
                    found.append(pid)
            except (FileNotFoundError, ProcessLookupError):
                pass
        self.seen.update(found)
        return found

    def ids(self, outcome):
        return accounts.ids(outcome, self.outcomes.read_text().split("\n")[:-1])

    def await_commits(self, count):
        """A lock that outlived its owner would soon hold up every transfer."""
        wanted = len(self.ids("committed")) + count
        wait_for(lambda: len(self.ids("committed")) >= wanted, "more commits")

    def kill(self, victim, generator):
        servers = self.servers()
        if victim == "requester":
            self.requesters.pop(generator.randrange(2)).kill()
            self.requesters.append(self.start_requester())
        elif victim == "server" and servers:
            for pid in generator.sample(servers, min(len(servers), 3)):
                kill(pid)
        elif victim == "monitor":
            self.monitor.kill()
            self.monitor.wait()
            self.start_monitor()
        elif victim == "disk process" and (pid := self.system.disk_process()):
            self.seen.add(pid)
            kill(pid)

    def close(self):
        assert [each.poll() for each in [self.monitor, *self.requesters]] == [None] * 3
        for requester in self.requesters:
            requester.kill()
            requester.wait()
        wait_for(lambda: self.system.fup("LISTLOCKS") == "No locks\n", "the locks to go")
        self.servers()
        assert self.system.run(PATHCOM, "$BANK", "SHUTDOWN2").returncode == 0
        assert self.monitor.wait() == 0


@pytest.mark.parametrize("seed", seeds(1))
def test_kills(system, seed):
    generator = random.Random(seed)
    bank = Bank(system)
    for victim in generator.sample(VICTIMS * 10, 40):
        # Some kills fall in the recovery from the last one.
        if generator.random() < 0.7:
            bank.await_commits(generator.randint(1, 40))
        time.sleep(generator.random() / 100)
        bank.kill(victim, generator)
    bank.await_commits(100)
    bank.close()
    accounts.audit(system, bank.ids("committed"), bank.ids("aborted"))
    system.let_disk_process_end()
    wait_for(lambda: not any(map(is_running, bank.seen)), "every process to end")


def test_a_backup_is_of_one_moment(system):
    bank = Bank(system)
    for number in range(4):
        bank.await_commits(50)
        committed = bank.ids("committed")
        system.fup(f"BACKUP ./backup{number}")
        with System(system.folder, system.folder / f"backup{number}") as backup:
            accounts.audit(backup, committed, bank.ids("aborted"))
    bank.close()
