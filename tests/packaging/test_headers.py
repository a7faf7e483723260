"""Every installed header compiles alone, and twice, without a warning."""

import pytest

from tests.packaging.headers import HEADERS, Header
from tests.packaging.installed import pkg_config, run

C_DIALECTS = ["c -std=c89 -pedantic", "c -std=c17 -pedantic", "c++ -std=c++20"]
OTHER_C_DIALECTS = {
    "guardian": ["c -std=c99 -pedantic", "c -std=c17 -pedantic", "c++ -std=c++20"],
    "syncrun": ["c -std=gnu11", "c -std=gnu17", "c++ -std=gnu++20"],
}


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("header", HEADERS, ids=lambda h: f"{h.module.name}:{h.name}")
def test_header_stands_alone(header: Header, compiler: str) -> None:
    dialects = OTHER_C_DIALECTS.get(header.module.name, C_DIALECTS)
    source = f"#include <{header.name}>\n" * 2 + "typedef int not_empty;\n"
    for dialect in dialects if header.is_c else ["c++ -std=c++20"]:
        run(compiler, "-fsyntax-only", "-Wall", "-Wextra", "-Werror",
            *pkg_config("--cflags", header.module.full_name), "-x", *dialect.split(), "-",
            stdin=source)
