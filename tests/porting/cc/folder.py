"""A user's folder, in which a test writes files and runs nonstop-cc."""

import os
import subprocess
from pathlib import Path

STRICT = ["-Wall", "-Wextra", "-Werror"]
Result = subprocess.CompletedProcess[str]


class Folder:
    command = os.environ["NONSTOP_CC_UNDER_TEST"]

    def __init__(self, root: Path) -> None:
        self.path = root / "work"
        self.temporary = root / "temporary $files"
        self.path.mkdir()
        self.temporary.mkdir()
        self.environment = os.environ | {"TMPDIR": str(self.temporary), "LC_ALL": "C"}

    def write(self, name: str, text: str | bytes) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def run(self, *command: str, status: int = 0, stdin: str = "") -> Result:
        result = subprocess.run(command, cwd=self.path, env=self.environment, input=stdin,
                                capture_output=True, text=True, errors="replace")
        assert result.returncode == status, result.stdout + result.stderr
        assert list(self.temporary.iterdir()) == []
        return result

    def cc(self, *arguments: str, status: int = 0, stdin: str = "") -> Result:
        return self.run(self.command, *arguments, status=status, stdin=stdin)

    def output_of(self, text: str | bytes, *options: str, name: str = "main.c") -> str:
        """Builds a program, which must draw no warning, and runs it."""
        self.write(name, text)
        assert self.cc(*STRICT, *options, name).stderr == ""
        return self.run("./a.out").stdout

    def errors_of(self, text: str | bytes, *options: str, name: str = "main.c") -> str:
        self.write(name, text)
        return self.cc(*options, name, status=1).stderr
