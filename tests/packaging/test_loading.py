"""The library works whenever it is loaded: before a client's globals, after them, or by dlopen."""

from pathlib import Path

import pytest

from tests.packaging.installed import LIBDIR, pkg_config, run

SUBJECTS = Path(__file__).parent / "subjects"
MODULE = "nonstop-gthread"


def test_a_global_may_use_the_package_in_any_link_order(tmp_path: Path) -> None:
    client = tmp_path / "early.o"
    run("c++", "-std=c++20", "-c", SUBJECTS / "early.cc", *pkg_config("--cflags", MODULE),
        "-o", client)
    archive = LIBDIR / f"lib{MODULE}.a"
    others = [flag for flag in pkg_config("--static", "--libs", MODULE) if flag != f"-l{MODULE}"]
    orders: list[list[str | Path]] = [
        [client, archive, *others],
        ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive", client, *others],
        [client, *pkg_config("--libs", MODULE)],
    ]
    for inputs in orders:
        run("c++", *inputs, "-o", tmp_path / "early")
        assert run(tmp_path / "early").stdout == "4 turns\n", inputs


@pytest.fixture(scope="module")
def plugin(tmp_path_factory: pytest.TempPathFactory) -> Path:
    library = tmp_path_factory.mktemp("plugin") / "plugin.so"
    run("cc", "-O2", "-shared", "-fPIC", SUBJECTS / "plugin.c",
        *pkg_config("--cflags", "--libs", MODULE), "-o", library)
    return library


def test_a_program_and_its_plugin_share_one_scheduler(plugin: Path, tmp_path: Path) -> None:
    host = tmp_path / "host"
    run("cc", "-O2", SUBJECTS / "plugin_host.c", *pkg_config("--cflags", "--libs", MODULE),
        "-o", host)
    assert run(host, plugin).stdout == "plugin posts\nprogram woke\nplugin woke\n"


def test_a_plugin_may_bring_the_library_and_be_unloaded(plugin: Path, tmp_path: Path) -> None:
    host = tmp_path / "host"
    run("cc", "-O2", "-pthread", SUBJECTS / "plugin_stranger.c", "-o", host)
    assert run(host, plugin).stdout == "plugin slept\n"
