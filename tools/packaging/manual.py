"""Installs the manual, and makes each command's man page from its page there.

The page of a command is docs/*/commands/NAME.md. Its first line is "# NAME: purpose".
"""

import re
import shutil
import subprocess
from pathlib import Path

from tools.packaging.modules import PROJECT, ROOT, VERSION

DOCS = ROOT / "docs"
FOLDER = f"share/doc/{PROJECT}"
_LINK = re.compile(r"\[((?:`[^`]*`|[^][`])+)\]\(([^)#\s]*)[^)\s]*\)")
_TABLE = re.compile(r"(?m)(?:^\|.*\n)+")


def _as_definitions(table: re.Match[str]) -> str:
    """A terminal is too narrow for these tables, so each row becomes a tagged paragraph."""
    heads, _, *rows = ([cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)]
                       [1:-1] for row in table[0].splitlines())
    labels = ["" if head in ("Meaning", "Effect") else f"*{head}:* " for head in heads]
    return "\n".join(
        f"{term}\n: " + " ".join(f"{head}{cell}." for head, cell in zip(labels[1:], cells) if cell)
        + "\n" for term, *cells in rows)


def _see_also(page: Path, body: str) -> str:
    linked = {(page.parent / path).resolve() for _, path in _LINK.findall(body)}
    pages = sorted(path for path in linked if path.suffix == ".md" and path != page)
    names = [f"`{path.stem}`(1)" if path.parent.name == "commands" else
             f"*{path.relative_to(DOCS)}*" for path in pages]
    return f"\n## See also\n\n{', '.join(names)}\n\nThe manual is in *PREFIX/{FOLDER}*.\n"


def man_page(page: Path) -> str:
    title, _, body = page.read_text(encoding="utf-8").partition("\n")
    text = f"## Name\n\n{title[2:].replace(': ', ' - ', 1)}\n{body}{_see_also(page, body)}"
    text = _TABLE.sub(_as_definitions, _LINK.sub(r"\1", text))
    text = re.sub(r"(?m)^## (.*)", lambda heading: f"# {heading[1].upper()}", text)
    roff = subprocess.check_output(
        ["lowdown", "-s", "-Tman", "--out-no-smarty", "--parse-no-super", "-Msection=1",
         f"-Mtitle={page.stem.upper()}", f"-Msource={PROJECT} {VERSION}"],
        input=text, encoding="utf-8")
    # Not every formatter has fixed-width fonts, and a terminal would not show them.
    roff = re.sub(r"\\f(C|\[C\w?\]|\(C\w)", r"\\fB", roff)
    # Names and options must be fit to search for and paste: never split, and with ASCII's minus.
    roff = re.sub(r"(?m)^\.TH .*\n", r"\g<0>.nr HY 0\n.nh\n.ds AD l\n.ad l\n", roff)
    return re.sub(r"(?m)^[^.\n].*", lambda line: re.sub(r"(?<!\\)-", r"\\-", line[0]), roff)


def lay_out(stage: Path) -> None:
    shutil.copytree(DOCS, stage / FOLDER)
    folder = stage / "share/man/man1"
    folder.mkdir(parents=True)
    for page in DOCS.glob("*/commands/*.md"):
        (folder / f"{page.stem}.1").write_text(man_page(page), encoding="utf-8")
