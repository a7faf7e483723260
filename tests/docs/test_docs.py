"""The manual's examples work and its links lead somewhere.

A C or C++ block is one of three things:
- A whole program. It is built against the installed library and must succeed. If a text block
  directly follows, that is its output. `<!-- module: rex -->` above it names its module, and
  `<!-- compiler: nonstop-cc -->` has that command build it.
- An excerpt, with `<!-- from: samples/x/y.cc -->` above it. Any language may be marked so.
- A file for the reader to save, with `<!-- file: x.c -->` above it. Any language may be marked so.

The `sh` blocks of a page are typed into one shell, in a folder that has those files and samples/,
if a text block with their output follows or `<!-- run: yes -->` stands above.

A TAL block with a MAIN procedure is a whole program, which nonstop-tal builds. It is pTAL unless
`<!-- dialect: tal -->` stands above it.
"""

import os
import socket
from pathlib import Path

import pytest

from tests.docs import markdown
from tests.packaging.installed import MODULES, PREFIX, check_none, compiler_for, pkg_config, run
from tools.packaging.modules import ROOT

PAGES = {str(page.relative_to(ROOT)): page
         for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
PROGRAMS = {f"{name}:{block.line}": block for name, page in PAGES.items()
            for block in markdown.blocks(page.read_text()) if block.is_program}
assert PROGRAMS, "no program was found in the manual"
SESSIONS = [name for name, page in PAGES.items()
            if any(block.is_typed for block in markdown.blocks(page.read_text()))]
assert SESSIONS, "no command was found in the manual"

# As in the guides, the shell splits pkg-config's words, so it needs a prefix with no space in it.
SHELL_SETUP = """\
set -eo pipefail
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
pkg-config() { command pkg-config --define-variable=prefix="$TMPDIR/prefix" "$@"; }
"""


def private_environment(folder: Path) -> dict[str, str]:
    return {"GUARDIAN_DIR": str(folder / "names"), "GUARDIAN_ROOT": str(folder / "root"),
            "PATH": f"{PREFIX / 'bin'}:{os.environ['PATH']}", "TMPDIR": str(folder),
            "no_proxy": "*"}


@pytest.mark.parametrize("name", PAGES)
def test_excerpts_and_links(name: str) -> None:
    check_none(markdown.faults(PAGES[name], ROOT))


def test_the_index_lists_every_page() -> None:
    index = PAGES["docs/README.md"].read_text()
    check_none(name for name in PAGES
               if not name.endswith("README.md") and f"]({name.removeprefix('docs/')}" not in index)


@pytest.mark.parametrize("place", PROGRAMS)
def test_program(place: str, tmp_path: Path) -> None:
    block = PROGRAMS[place]
    source = tmp_path / f"example{block.suffix}"
    source.write_text(block.code)
    modules = [MODULES[name].full_name for name in block.markers.get("module", "base").split()]
    arguments = ["-O2", "-Wall", "-Werror", str(source), "-o", str(tmp_path / "example")]
    if block.suffix == ".tal":
        run(PREFIX / "bin/nonstop-tal", "--dialect", block.markers.get("dialect", "ptal"), source,
            "-o", tmp_path / "example")
    elif "compiler" in block.markers:
        run(PREFIX / "bin" / block.markers["compiler"], *arguments)
    else:
        run(*compiler_for(source), *arguments, *pkg_config("--cflags", "--libs", *modules))
    output = run(tmp_path / "example", cwd=tmp_path, timeout=60,
                 env=private_environment(tmp_path)).stdout
    if block.output is not None:
        assert output == block.output


@pytest.mark.parametrize("name", SESSIONS)
def test_commands(name: str, tmp_path: Path) -> None:
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    (tmp_path / "prefix").symlink_to(PREFIX)
    blocks = markdown.blocks(PAGES[name].read_text())
    for block in blocks:
        if "file" in block.markers:
            (tmp_path / block.markers["file"]).write_text(block.code)
    typed = [block for block in blocks if block.is_typed]
    script = "".join(f"{{\n{block.code}}} >$TMPDIR/{block.line}.output\n" for block in typed)
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = script.replace(":8080", f":{free.getsockname()[1]}")
    run("bash", "-c", SHELL_SETUP + script, cwd=tmp_path, env=private_environment(tmp_path))
    for block in typed:
        if block.output is not None:
            assert (tmp_path / f"{block.line}.output").read_text() == block.output


def test_each_kind_of_fault_is_found(tmp_path: Path) -> None:
    (tmp_path / "real.c").write_text("void f() {\n  g();\n}\n")
    page = tmp_path / "page.md"
    page.write_text("""\
# A `good` heading
[sound](#a-good-heading) [lost](absent.md) [lost](page.md#absent) `code[0](x)`
<!-- from: real.c -->
```c
g();
```
<!-- from: real.c -->
```c
h();
```
```cpp
g();
```
<!-- file: unused.c -->
```c
g();
```
""")
    assert markdown.faults(page, tmp_path) == [
        "line 8: not an excerpt of real.c",
        "line 11: neither a whole program nor marked as an excerpt",
        "line 15: no command uses unused.c",
        "absent.md: no such file",
        "page.md#absent: no such heading",
    ]


def test_a_program_is_paired_with_its_module_and_output() -> None:
    text = "<!-- module: rex -->\n```c\nint main() {}\n```\n\n```text\nhello\n```\n"
    program = markdown.blocks(text)[0]
    assert (program.is_program, program.markers, program.output) == (
        True, {"module": "rex"}, "hello\n")


def test_a_tal_block_is_a_program_if_it_has_a_main_procedure() -> None:
    headings = ["PROC p MAIN;", "proc p\n  main, resident;", "PROC main;", "INT main;"]
    blocks = markdown.blocks("".join(f"```tal\n{heading}\n```\n" for heading in headings))
    assert [block.is_program for block in blocks] == [True, True, False, False]
