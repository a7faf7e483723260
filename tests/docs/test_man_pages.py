"""Each installed command has a man page that renders cleanly and names all of its options."""

import re

import pytest

from tests.packaging.installed import PREFIX, run

COMMANDS = sorted(path.name for path in (PREFIX / "bin").iterdir())
OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")


def test_there_is_a_page_for_each_command_and_no_other() -> None:
    assert sorted(page.stem for page in (PREFIX / "share/man/man1").iterdir()) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_page(command: str) -> None:
    page = PREFIX / f"share/man/man1/{command}.1"
    shown = run("groff", "-Kutf8", "-Tutf8", "-man", "-ww", "-P-cbou", page)
    assert shown.stderr == ""
    assert re.search(rf"(?m)^NAME\n +{command} - \w.*\n\nSYNOPSIS\n", shown.stdout)
    assert not re.search(r"`|\]\(\S+\.md|\|---|<!--", shown.stdout), "Markdown is left in it"
    options = set(OPTION.findall(run(PREFIX / "bin" / command, "--help").stdout))
    assert options <= set(OPTION.findall(shown.stdout))
    for name in re.findall(r"\S+\.md\b", shown.stdout):
        assert (PREFIX / "share/doc/nonstop-gthread" / name).is_file()
