"""The installed headers, and the language of each."""

import re
from pathlib import Path
from typing import NamedTuple

from tests.packaging.installed import MODULES, PREFIX
from tools.packaging.modules import Module


class Header(NamedTuple):
    module: Module
    name: str

    @property
    def is_c(self) -> bool:
        """A C++ header opens a namespace, or includes one that does, without asking first."""
        text = (include_folder(self.module) / self.name).read_text()
        if "__cplusplus" in text:
            return True
        included = re.findall(r'^#include [<"](.*)[>"]', text, re.MULTILINE)
        return not re.search(r"^namespace ", text, re.MULTILINE) and all(
            header.is_c for header in HEADERS
            if header.module is self.module and header.name in included)


def include_folder(module: Module) -> Path:
    return PREFIX / "include" / module.full_name


HEADERS = [Header(module, str(path.relative_to(include_folder(module))))
           for module in MODULES.values()
           for path in sorted(include_folder(module).rglob("*")) if path.is_file()]
assert HEADERS, "no header was installed"
