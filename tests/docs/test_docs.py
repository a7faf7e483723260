"""The manual's examples work and its links lead somewhere.

A C or C++ block is one of two things:
- A whole program. It is built against the installed library and must succeed. If a text block
  directly follows, that is its output. `<!-- module: rex -->` above it names its module, and
  `<!-- compiler: nonstop-cc -->` has that command build it.
- An excerpt, with `<!-- from: samples/x/y.cc -->` above it. Any language may be marked so.

A TAL block with a MAIN procedure is a whole program, which nonstop-tal builds. It is pTAL unless
`<!-- dialect: tal -->` stands above it.
"""

import os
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


@pytest.mark.parametrize("name", PAGES)
def test_excerpts_and_links(name: str) -> None:
    check_none(markdown.faults(PAGES[name], ROOT))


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
    private = {"GUARDIAN_DIR": str(tmp_path / "names"), "GUARDIAN_ROOT": str(tmp_path / "root"),
               "PATH": f"{PREFIX / 'bin'}:{os.environ['PATH']}"}
    output = run(tmp_path / "example", cwd=tmp_path, timeout=60, env=private).stdout
    if block.output is not None:
        assert output == block.output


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
""")
    assert markdown.faults(page, tmp_path) == [
        "line 8: not an excerpt of real.c",
        "line 11: neither a whole program nor marked as an excerpt",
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
