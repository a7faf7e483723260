"""A private GUARDIAN_ROOT, and the processes that a test runs on it."""

import fcntl
import os
import signal
import struct
import subprocess
import time
from pathlib import Path

HERE = Path.cwd() / "tests/porting/enscribe/proofs"
FUP = Path.cwd() / "porting/enscribe/fup/nonstop-fup"
PATHCOM = Path.cwd() / "porting/pathway/pathcom/nonstop-pathcom"
PATIENCE = 120


def seeds(*usual):
    """ENSCRIBE_SEEDS=FIRST:END asks for others."""
    chosen = os.environ.get("ENSCRIBE_SEEDS")
    return range(*map(int, chosen.split(":"))) if chosen else usual


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.005)
    return result


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def kill(pid):
    try:
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError:
        pass


class Client:
    """A process that makes one call for each line; see calls.cc."""

    def __init__(self, process):
        self.process = process

    def start(self, line):
        print(line, file=self.process.stdin, flush=True)

    def result(self):
        return self.process.stdout.readline().rstrip("\n")

    def call(self, line):
        self.start(line)
        return self.result()

    def do(self, *lines):
        for line in lines:
            assert self.call(line).split(" ")[0] == "0", line
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()


class System:
    def __init__(self, folder, root=None):
        self.folder = folder
        self.root = root or folder / "root"
        self.store = self.root / ".enscribe/store"
        self.environment = {
            **{name: value for name, value in os.environ.items() if "GUARDIAN" not in name},
            "GUARDIAN_ROOT": str(self.root), "GUARDIAN_DIR": str(folder / "names")}
        self.children = []

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        for child in self.children:
            child.kill()
            child.wait()
        self.stop_disk_process(signal.SIGKILL)
        log = self.store.with_name("log")
        text = log.read_text(errors="replace") if log.exists() else ""
        print(text)
        assert "Sanitizer" not in text and "runtime error" not in text

    def start(self, *command, **options):
        options.setdefault("env", self.environment)
        self.children.append(subprocess.Popen(command, cwd=self.folder, **options))
        return self.children[-1]

    def run(self, *command, text=b"", **options):
        result = subprocess.run(
            command, input=text.encode() if isinstance(text, str) else text, cwd=self.folder,
            env=self.environment, capture_output=True, timeout=PATIENCE, **options)
        result.stdout, result.stderr = result.stdout.decode("latin-1"), result.stderr.decode()
        return result

    def fup(self, text):
        result = self.run(FUP, text=text)
        assert result.returncode == 0 and not result.stderr, result.stderr
        return result.stdout

    def refusal(self, text):
        result = self.run(FUP, text=text)
        assert result.returncode == 1, result.stdout + result.stderr
        return result.stderr

    def records(self, file, options=""):
        return self.fup(f"COPY {file}{options and ',, ' + options}").splitlines()

    def client(self, name="", under=()):
        return Client(self.start(*under, HERE / "calls", stdin=subprocess.PIPE, text=True,
                                 stdout=subprocess.PIPE,
                                 env=self.environment | {"GUARDIAN_NAME": name}))

    def disk_process(self):
        """The id of whoever holds this root's lock, or None."""
        layout = "hhqqi"
        question = struct.pack(layout, fcntl.F_WRLCK, 0, 0, 0, 0)
        try:
            with open(self.store.with_name("DISK.lock"), "r+b") as lock:
                held = fcntl.fcntl(lock, fcntl.F_GETLK, question)
        except FileNotFoundError:
            return None
        kind, *_, pid = struct.unpack(layout, held)
        return None if kind == fcntl.F_UNLCK else pid

    def stop_disk_process(self, how=signal.SIGTERM):
        if pid := self.disk_process():
            try:
                os.kill(pid, how)
            except ProcessLookupError:
                pass
            wait_for(lambda: not is_running(pid), "the disk process to end")

    def let_disk_process_end(self):
        wait_for(lambda: self.disk_process() is None, "the idle disk process to end")
