"""Each module's clients build through pkg-config, and run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.packaging.installed import (CLIENTS, LIBDIR, MODULES, PREFIX, SHARED, compiler_for,
                                       module_of, pkg_config, run)
from tools.packaging.exports import defined_symbols

FOLDER = Path(__file__).parent / "clients"
each_client = pytest.mark.parametrize("client", CLIENTS, ids=[client.name for client in CLIENTS])


def link(client: Path, program: Path, libraries: list[str]) -> str:
    """Returns what the linker says of the C++ unwinder."""
    cflags = pkg_config("--cflags", module_of(client).full_name)
    result = run(*compiler_for(client), "-O2", "-Wall", "-Werror", client, *cflags, *libraries,
                 "-Wl,--trace-symbol=_Unwind_RaiseException", "-o", program)
    return result.stdout + result.stderr


def check_dynamic_program(program: Path) -> None:
    result = run(program, cwd=program.parent, env={"LD_BIND_NOW": "1", "LD_DEBUG": "bindings"})
    assert result.stdout == "ok\n"
    unwinders = re.findall(r"libstdc\+\+.* to (.*): normal symbol `_Unwind_Raise", result.stderr)
    assert all("libgcc_s" in unwinder for unwinder in unwinders)
    assert unwinders or "libstdc++" not in result.stderr
    check_stack_is_not_executable(program)


def check_stack_is_not_executable(binary: Path) -> None:
    assert re.search(r"GNU_STACK.* RW  ", run("readelf", "-lW", binary).stdout)


def test_every_module_has_a_client() -> None:
    assert {module_of(client).name for client in CLIENTS} == set(MODULES)


@each_client
def test_shared(client: Path, tmp_path: Path) -> None:
    program = tmp_path / "client"
    link(client, program, pkg_config("--libs", module_of(client).full_name))
    check_dynamic_program(program)


@each_client
def test_our_archives_with_the_systems_shared_libraries(client: Path, tmp_path: Path) -> None:
    program = tmp_path / "client"
    archives = {f"-l{module.full_name}": f"-l:lib{module.full_name}.a"
                for module in MODULES.values()}
    flags = pkg_config("--static", "--libs", module_of(client).full_name)
    link(client, program, [archives.get(flag, flag) for flag in flags])
    assert "nonstop-gthread" not in run("readelf", "-d", program).stdout
    check_dynamic_program(program)


@each_client
def test_wholly_static(client: Path, tmp_path: Path) -> None:
    program = tmp_path / "client"
    flags = pkg_config("--static", "--libs", module_of(client).full_name)
    trace = link(client, program, ["-static", *flags])
    definitions = [line for line in trace.splitlines() if "definition of" in line]
    assert definitions and all("libgcc_eh" in line for line in definitions)
    assert run(program, cwd=tmp_path).stdout == "ok\n"
    check_stack_is_not_executable(program)


@pytest.mark.parametrize("name", ["base.c", "enscribe.c"])
def test_a_moved_installation(name: str, tmp_path: Path) -> None:
    lib = shutil.copytree(PREFIX, tmp_path / "moved here", symlinks=True) / "lib"
    paths = {"PKG_CONFIG_PATH": str(lib / "pkgconfig"), "LD_LIBRARY_PATH": str(lib)}
    module = module_of(FOLDER / name).full_name
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", module, env=paths).stdout)
    assert not any(str(PREFIX) in flag for flag in flags)
    run("cc", FOLDER / name, *flags, cwd=tmp_path, env=paths)
    assert run("./a.out", cwd=tmp_path, env=paths).stdout == "ok\n"


def test_a_client_of_the_primitives_links_no_scheduler(tmp_path: Path) -> None:
    program = tmp_path / "client"
    flags = pkg_config("--static", "--libs", "nonstop-gthread")
    link(FOLDER / "base.primitives.c", program, ["-static", *flags])
    names = [symbol.demangled for symbol in defined_symbols([program])]
    assert "GTHREAD_LONGJMP_" in names
    assert [name for name in names if re.match("Thread_|threadimp::|undertaker::", name)] == []


@pytest.mark.parametrize("name", SHARED)
def test_shared_library_asks_for_no_executable_or_shadow_stack(name: str) -> None:
    library = LIBDIR / MODULES[name].soname
    check_stack_is_not_executable(library)
    assert "SHSTK" not in run("readelf", "-n", library).stdout


def test_our_objects_withdraw_a_clients_claim_to_a_shadow_stack(tmp_path: Path) -> None:
    # A partial link, because Debian's start-up files would withdraw the claim by themselves.
    run("cc", "-fcf-protection=full", "-c", FOLDER / "base.primitives.c", "-o", "client.o",
        *pkg_config("--cflags", "nonstop-gthread"), cwd=tmp_path)
    run("ld", "-r", "client.o", LIBDIR / "libnonstop-gthread.a", "-o", "linked.o", cwd=tmp_path)
    assert "SHSTK" in run("readelf", "-n", tmp_path / "client.o").stdout
    assert "SHSTK" not in run("readelf", "-n", tmp_path / "linked.o").stdout
