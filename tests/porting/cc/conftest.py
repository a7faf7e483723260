"""A user's folder, in which a test writes files and runs nonstop-cc."""

import os
import subprocess

import pytest

STRICT = ["-Wall", "-Wextra", "-Werror"]


class Folder:
    command = os.environ["NONSTOP_CC_UNDER_TEST"]

    def __init__(self, root):
        self.path = root / "work"
        self.temporary = root / "temporary $files"
        self.path.mkdir()
        self.temporary.mkdir()
        self.environment = os.environ | {"TMPDIR": str(self.temporary), "LC_ALL": "C"}

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def run(self, *command, status=0, stdin=""):
        result = subprocess.run(command, cwd=self.path, env=self.environment, input=stdin,
                                capture_output=True, text=True, errors="replace")
        assert result.returncode == status, result.stdout + result.stderr
        assert list(self.temporary.iterdir()) == []
        return result

    def cc(self, *arguments, **options):
        return self.run(self.command, *arguments, **options)

    def output_of(self, text, *options, name="main.c"):
        """Builds a program, which must draw no warning, and runs it."""
        self.write(name, text)
        assert self.cc(*STRICT, *options, name).stderr == ""
        return self.run("./a.out").stdout

    def errors_of(self, text, *options, name="main.c"):
        self.write(name, text)
        return self.cc(*options, name, status=1).stderr


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(params=["gcc", "clang"])
def either(request, folder):
    """The folder, once with each family of compilers."""
    if request.param == "clang":
        folder.environment |= {"NONSTOP_CC": "clang-19", "NONSTOP_CXX": "clang++-19"}
    return folder
