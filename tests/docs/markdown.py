"""Reads the code blocks, links and headings of a page of the manual."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

_FENCE = re.compile(r"^ *(`{3,}|~{3,}) *(\S*).*\n((?:.*\n)*?) *\1 *$", re.MULTILINE)
_MARKERS = re.compile(r"(?:<!-- *\w+: [^\n]*-->\s*)+\Z")
_SUFFIXES = {"c": ".c", "cpp": ".cc", "c++": ".cc", "cc": ".cc", "cxx": ".cc", "tal": ".tal"}


@dataclass
class Block:
    line: int
    language: str
    suffix: str | None  # Of a source file in its language, if that is C, C++ or TAL.
    code: str
    markers: dict[str, str]  # From the <!-- key: value --> lines just above it.
    output: str | None  # The text block that directly follows it.

    @property
    def is_program(self) -> bool:
        main = r"(?i)\bPROC\s[^;]*\sMAIN\s*[;,]" if self.suffix == ".tal" else r"^(int +)?main *\("
        has_main = re.search(main, self.code, re.MULTILINE)
        return bool(self.suffix and has_main and not {"from", "file"} & set(self.markers))

    @property
    def is_typed(self) -> bool:
        """Whether these are commands for a test to type. Those in tools/ have their own tests."""
        wanted = self.output is not None or "run" in self.markers
        return self.language == "sh" and wanted and "tools/" not in self.code


def blocks(text: str) -> list[Block]:
    found: list[Block] = []
    previous_end = 0
    for fence in _FENCE.finditer(text):
        language, code = fence[2].lower(), textwrap.dedent(fence[3])
        between = text[previous_end:fence.start()]
        if found and language == "text" and not between.strip():
            found[-1].output = code
        above = _MARKERS.search(between)
        markers = dict(re.findall(r"<!-- *(\w+): (.*?) *-->", above[0] if above else ""))
        line = text.count("\n", 0, fence.start()) + 1
        found.append(Block(line, language, _SUFFIXES.get(language), code, markers, None))
        previous_end = fence.end()
    return found


def _links(text: str) -> list[str]:
    prose = re.sub(r"`[^`\n]*`", "code", _FENCE.sub("", text))
    return re.findall(r"\]\(([^)\s]+)", prose) + re.findall(r"(?m)^\[[^^].*?\]: *(\S+)", prose)


def _anchors(text: str) -> set[str]:
    headings = re.findall(r"(?m)^#+ +(.*?) *$", _FENCE.sub("", text))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def _is_excerpt(code: str, source: str) -> bool:
    """Whole consecutive lines, which may have been moved to the left together."""
    lines = source.splitlines()
    size = len(code.splitlines())
    return any(textwrap.dedent("\n".join(lines[start:start + size])) + "\n" == code
               for start in range(len(lines)))


def faults(page: Path, root: Path) -> list[str]:
    """All that can be seen to be wrong with a page without running it."""
    text = page.read_text()
    found = []
    typed = "".join(block.code for block in blocks(text) if block.is_typed)
    for block in blocks(text):
        if origin := block.markers.get("from"):
            source = root / origin
            if not source.is_file() or not _is_excerpt(block.code, source.read_text()):
                found.append(f"line {block.line}: not an excerpt of {origin}")
        elif name := block.markers.get("file"):
            if name not in typed:
                found.append(f"line {block.line}: no command uses {name}")
        elif block.suffix not in (None, ".tal") and not block.is_program:
            found.append(f"line {block.line}: neither a whole program nor marked as an excerpt")
    for link in _links(text):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists():
            found.append(f"{link}: no such file")
        elif anchor and target.suffix == ".md" and anchor not in _anchors(target.read_text()):
            found.append(f"{link}: no such heading")
    return found
