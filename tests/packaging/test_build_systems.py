"""Projects elsewhere can depend on this one through CMake and through Bazel."""

import shutil
from pathlib import Path

import pytest

from tests.packaging.installed import CLIENTS, PREFIX, module_of, run
from tools.packaging.modules import ROOT, VERSION


def test_cmake_finds_every_module(tmp_path: Path) -> None:
    lines = ["cmake_minimum_required(VERSION 3.16)", "project(consumer C CXX)",
             "set(CMAKE_CXX_STANDARD 20)", f"find_package(nonstop-gthread {VERSION} REQUIRED)"]
    programs = []
    for client in CLIENTS:
        shutil.copy(client, tmp_path)
        target = module_of(client).name.replace("base", "threadimp")
        for suffix in ("", "_static"):
            program = client.name.replace(".", "_") + suffix
            programs.append(program)
            lines += [f"add_executable({program} {client.name})",
                      f"target_link_libraries({program} nonstop-gthread::{target}{suffix})"]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={PREFIX}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    for program in programs:
        result = run(tmp_path / "build" / program, cwd=tmp_path, env={"LD_LIBRARY_PATH": ""})
        assert result.stdout == "ok\n", program


@pytest.mark.parametrize("request_, found", [
    ("", True),
    (f"{VERSION} EXACT", True),
    ("0.0.1 EXACT", False),
    ("99", False),
    ("0.1...<99", True),
    (f"0.0.1...{VERSION}", True),
    (f"0.0.1...<{VERSION}", False),
    ("0.0.1...0.0.2", False),
    ("98...99", False),
    ("COMPONENTS threadimp rex guardian_static", True),
    ("COMPONENTS rex absent", False),
    ("COMPONENTS rex OPTIONAL_COMPONENTS absent", True),
])
def test_cmake_versions_and_components(request_: str, found: bool, tmp_path: Path) -> None:
    # The second call finds the targets already defined, and must answer as the first did.
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.19)\nproject(consumer NONE)\n" + 2 * f"""\
find_package(nonstop-gthread {request_} QUIET)
message(STATUS "package ${{nonstop-gthread_FOUND}}, rex ${{nonstop-gthread_rex_FOUND}}")
""")
    output = run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={PREFIX}", cwd=tmp_path).stdout
    assert output.count(f"package {found:d}, rex {'TRUE' if 'rex' in request_ else ''}\n") == 2


def commit_working_tree(repository: Path) -> str:
    """Makes a repository of the checkout as it stands, and returns its one commit."""
    run("git", "init", "--quiet", repository)
    git: list[str | Path] = ["git", "--git-dir", repository / ".git", "--work-tree", ROOT]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--no-gpg-sign",
        "--message=Snapshot", cwd=ROOT)
    return run(*git, "rev-parse", "HEAD").stdout.strip()


def test_a_bazel_workspace_depends_on_a_git_url(tmp_path: Path) -> None:
    repository = tmp_path / "repository"
    commit = commit_working_tree(repository)
    workspace = tmp_path / "consumer"
    # With no network, every workspace needs stand-ins for the rules that Bazel would download.
    shutil.copytree(ROOT / "tools/offline", workspace / "offline")
    stand_ins = [folder.name for folder in (workspace / "offline").iterdir()]
    (workspace / "WORKSPACE").write_text(f"""\
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
git_repository(name = "nonstop_gthread", remote = "{repository.as_uri()}", commit = "{commit}")
[local_repository(name = name, path = "offline/" + name) for name in {stand_ins}]
""")
    rules = []
    for client in CLIENTS:
        shutil.copy(client, workspace)
        dependencies = [f"@nonstop_gthread{target}" for target in module_of(client).targets]
        rules.append(f"cc_binary(name = '{client.stem}', srcs = ['{client.name}'], "
                     f"deps = {dependencies})")
    rules.append("cc_binary(name = 'main', srcs = ['base.c'], "
                 "deps = ['@nonstop_gthread//threadimp'])")
    shutil.copy(ROOT / "samples/ordering_bug/ordering_bug.cc", workspace)
    rules.append("cc_test(name = 'suite', srcs = ['ordering_bug.cc'], copts = ['-std=c++20'], "
                 "linkopts = ['-lboost_unit_test_framework'], "
                 "deps = ['@nonstop_gthread//threadimp/testing'])")
    shutil.copy(ROOT / "tests/packaging/subjects/greeting.tal", workspace)
    rules.insert(0, "load('@nonstop_gthread//porting/tal:rules.bzl', "
                    "'tal_binary', 'tal_library', 'tal_test')")
    rules += ["tal_library(name = 'unit', srcs = ['greeting.tal'], dialect = 'tal')",
              "tal_binary(name = 'greeting', srcs = ['greeting.tal'])",
              "tal_test(name = 'tal_suite', srcs = [], deps = [':unit'])"]
    (workspace / "BUILD").write_text("\n".join(rules))

    bazel = ["bazel", f"--output_user_root={tmp_path / 'bazel'}"]
    try:
        # Analysis alone shows that the other modules are in reach; the suites have compiled them.
        run(*bazel, "build", "--nobuild", "//:all", cwd=workspace)
        assert run(*bazel, "run", "//:main", cwd=workspace, timeout=900).stdout == "ok\n"
        assert run(*bazel, "run", "//:greeting", cwd=workspace, timeout=900).stdout == "ok\n"
        run(*bazel, "test", "//:suite", "--test_arg=--run_test=the_fix_holds_in_every_order",
            cwd=workspace)
    finally:
        run(*bazel, "clean", "--expunge", cwd=workspace)
