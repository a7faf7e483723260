"""The hooks reach every caller however a program is linked, and the libraries never enter them."""

import re
from pathlib import Path

import pytest

from tests.packaging.installed import LIBDIR, MODULES, PREFIX, check_none, pkg_config, run
from tools.packaging.exports import defined_symbols
from tools.packaging.modules import ROOT

HOOKS = "nonstop-gthread-hooks"

# Succeeds only if two threads are asleep at once.
NAP = """
#include <unistd.h>
int nap(int* asleep) { ++*asleep; usleep(1000); return *asleep == 2 ? 0 : 1; }
"""

# It names no hooked call itself, so nothing but the link flags makes the linker take the hooks.
HOST = """
#include <dlfcn.h>
#include <threadimp.h>
int nap(int*);
static int asleep, failures;
static void run(intptr_t p1, intptr_t p2, intptr_t p3) { failures += (NAP)(&asleep); }
int main(void) {
  Thread_Module_Init(NULL);
  Thread_Create(run, 0, 0, 0);
  Thread_Create(run, 0, 0, 0);
  return Thread_Run() + failures;
}
"""


@pytest.mark.parametrize(("nap", "options"), [
    ("nap", ["./libnap.so"]),
    ("nap", ["./libnap.so", "-no-pie", "-fuse-ld=gold"]),
    ("nap", ["./libnap.so", "-fsanitize=address"]),
    ('(int (*)(int*))dlsym(dlopen("./libnap.so", RTLD_NOW), "nap")', []),
])
def test_a_shared_librarys_call_parks(nap: str, options: list[str], tmp_path: Path) -> None:
    run("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", "libnap.so", stdin=NAP, cwd=tmp_path)
    (tmp_path / "host.c").write_text(HOST)
    run("cc", "-O2", "-flto", "-Wl,--as-needed,--gc-sections", f"-DNAP={nap}", "host.c", *options,
        *pkg_config("--cflags", "--libs", HOOKS), "-o", "host", cwd=tmp_path)
    run(tmp_path / "host", cwd=tmp_path)


def test_a_wholly_static_program_gets_the_same_results(tmp_path: Path) -> None:
    folder = ROOT / "tests/threadimp/hooks"
    run("c++", "-std=c++20", "-c", f"-I{ROOT}", *pkg_config("--cflags", HOOKS),
        folder / "scenes.cc", cwd=tmp_path)
    for program, module in [("plain.out", "nonstop-gthread"), ("hooked.out", HOOKS)]:
        run("c++", "-static", "scenes.o", *pkg_config("--static", "--libs", module), "-o", program,
            cwd=tmp_path)
    run(folder / "same_results.sh", "./plain.out", "./hooked.out", cwd=tmp_path,
        env={"TEST_TMPDIR": str(tmp_path)})


def test_a_resident_programs_own_wrappers_lead_to_the_hooks(tmp_path: Path) -> None:
    (tmp_path / "relay.c").write_text("""
#include <unistd.h>
int main(void) { char text[8]; return write(1, text, read(0, text, sizeof text)) != 2; }
""")
    (tmp_path / "host.c").write_text("""
#include <resident.h>
#include <threadimp.h>
#include <unistd.h>
extern const Resident_Program resident_program_relay;
int main(void) {
  int ends[2];
  Resident_Options options = RESIDENT_OPTIONS_INIT;
  if (pipe(ends) != 0 || Resident_Register("relay", &resident_program_relay) != 0) return 1;
  options.input = fdopen(ends[0], "r");
  if (Resident_Start("relay", 0, NULL, &options, NULL) != 0) return 1;
  Thread_Dispatch();
  return write(ends[1], "ok", 2) != 2 || Thread_Run() != 0;
}
""")
    run(PREFIX / "bin/nonstop-gthread-resident", "relay", "relay.o", "relay.c", cwd=tmp_path)
    run("cc", "host.c", "relay.o", "-o", "host",
        *pkg_config("--cflags", "--libs", HOOKS, "nonstop-gthread-resident"), cwd=tmp_path)
    assert run(tmp_path / "host", timeout=60).stdout == "ok"


def test_no_library_calls_a_hooked_function() -> None:
    """They call through threadimp::sys, but for the lookup that a helper makes."""
    hooked = {symbol.name for symbol in defined_symbols([LIBDIR / f"lib{HOOKS}.a"])
              if not symbol.is_weak and not symbol.name.startswith("_Z")}
    assert {"read", "close", "__poll_chk"} <= hooked
    calls = []
    for module in MODULES.values():
        archive = LIBDIR / f"lib{module.full_name}.a"
        if module.full_name == HOOKS or not archive.exists():
            continue
        for member in run("readelf", "-rW", archive).stdout.split("File: ")[1:]:
            called = set(re.findall(r"_PLT32 +\w+ (\w+)", member))
            calls += [f"{member.splitlines()[0]}: {name}" for name in called & hooked]
    check_none(calls)
