"""Uses the trial installation that tools/test makes, as a user would."""

import os
import shlex
import subprocess
from collections.abc import Iterable
from pathlib import Path

from tools.packaging import modules

PREFIX = Path(os.environ["INSTALLED_PREFIX"])
LIBDIR = PREFIX / "lib"
MODULES = {module.name: module for module in modules.declared()}
SHARED = {name: each for name, each in MODULES.items() if each.exports or each.export_targets}
CLIENTS = sorted((Path(__file__).parent / "clients").iterdir())


def module_of(client: Path) -> modules.Module:
    """A client is called MODULE.c or MODULE.TOPIC.c, or the same with .cc."""
    return MODULES[client.name.partition(".")[0]]


def run(*command: str | Path, cwd: Path | None = None, stdin: str = "", timeout: int = 300,
        env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a command that must succeed, with the prefix on the search paths."""
    paths = {"PKG_CONFIG_PATH": str(LIBDIR / "pkgconfig"), "LD_LIBRARY_PATH": str(LIBDIR)}
    result = subprocess.run(command, cwd=cwd, input=stdin, env=os.environ | paths | (env or {}),
                            capture_output=True, text=True, timeout=timeout)
    if result.returncode != 0:
        raise AssertionError(f"{shlex.join(map(str, command))}\nended with {result.returncode}:\n"
                             f"{result.stdout}{result.stderr}")
    return result


def check_none(faults: Iterable[str]) -> None:
    """Fails with the whole list, which pytest's own report would cut short."""
    if listing := "\n".join(sorted(faults)):
        raise AssertionError(listing)


def pkg_config(*arguments: str) -> list[str]:
    return shlex.split(run("pkg-config", *arguments).stdout)


def compiler_for(source: Path) -> list[str]:
    return ["cc"] if source.suffix == ".c" else ["c++", "-std=c++20"]
