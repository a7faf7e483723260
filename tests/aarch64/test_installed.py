"""What only an installation for AArch64 can show. tools/aarch64/test runs this, under qemu."""

import os
import re
import subprocess
import time

import pytest

from tests.packaging import test_debugging as debugging
from tests.packaging.installed import LIBDIR, MODULES, PREFIX, SHARED, run
from tools.packaging.modules import ROOT


@pytest.mark.parametrize("name", SHARED)
def test_every_object_has_landing_pads_and_signs_its_return_addresses(name):
    notes = run("readelf", "-n", LIBDIR / f"lib{MODULES[name].full_name}.a").stdout
    objects = notes.split("\nFile: ")[1:]
    assert objects and [text for text in objects if "AArch64 feature: BTI, PAC" not in text] == []


@pytest.mark.parametrize("options", ["-O0 -g", "-O2 -g",
                                     "-O2 -static -mbranch-protection=standard"])
def test_gdb_and_the_dump_show_every_thread(options, tmp_path):
    program = debugging.build(debugging.SUBJECTS / "parked.cc", tmp_path, *options.split())
    dump = debugging.attempt(program).stdout
    assert re.search(r'3 threads waiting .*\n.*"copied out".*"static".*"in place"\n.*'
                     + debugging.THREE_CALLS, dump), dump

    # qemu 7.2 does not tell gdb which bits of an address are a signature, so it is given none.
    socket = tmp_path / "stub"
    stub = ["qemu-aarch64", "-cpu", "max,pauth=off,sve=off", "-L", os.environ["AARCH64_ROOT"],
            "-E", f"LD_LIBRARY_PATH={LIBDIR}", "-g", socket, program]
    with subprocess.Popen(stub, stdout=subprocess.DEVNULL, cwd=tmp_path) as emulator:
        try:
            while not socket.exists() and emulator.poll() is None:
                time.sleep(0.01)
            debugging.check_gdb([program], [f"set sysroot {os.environ['AARCH64_ROOT']}",
                                            f"set solib-search-path {LIBDIR}",
                                            f"target remote {socket}", "continue"], "-g" in options)
        finally:
            emulator.kill()


def test_the_installed_compiler_builds_threaded_tal(tmp_path):
    run(PREFIX / "bin/nonstop-tal", ROOT / "tests/porting/tal/programs/threads.tal", cwd=tmp_path)
    assert "AArch64" in run("readelf", "-h", tmp_path / "a.out").stdout
    assert run(tmp_path / "a.out", cwd=tmp_path).stdout == "ok"
