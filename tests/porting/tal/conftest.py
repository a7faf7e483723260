"""A user's folder, in which a test writes files and runs nonstop-tal."""

import os
import subprocess
from pathlib import Path

import pytest


class Folder:
    bin = Path(os.environ["TAL_PREFIX"]) / "bin"

    def __init__(self, path):
        self.path = path
        self.environment = os.environ | {"LC_ALL": "C", "GUARDIAN_DIR": str(path / "names"),
                                         "GUARDIAN_ROOT": str(path / "volumes")}

    def use(self, compiler):
        self.environment["NONSTOP_CXX"] = {"gcc": "g++", "clang": "clang++-19"}[compiler]

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def run(self, *command, status=0, stdin=""):
        result = subprocess.run(command, cwd=self.path, env=self.environment, input=stdin,
                                capture_output=True, text=True, errors="replace", timeout=240)
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def tal(self, *arguments, **options):
        return self.run(self.bin / "nonstop-tal", *arguments, **options)

    def errors_of(self, text, dialect="ptal"):
        """The messages about a source that must be refused."""
        self.write("main.tal", text)
        return self.tal("--dialect", dialect, "--emit-cpp", "main.tal", status=1).stderr


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
