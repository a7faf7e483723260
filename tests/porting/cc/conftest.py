from pathlib import Path

import pytest

from tests.porting.cc.folder import Folder


@pytest.fixture
def folder(tmp_path: Path) -> Folder:
    return Folder(tmp_path)


@pytest.fixture(params=["gcc", "clang"])
def either(request: pytest.FixtureRequest, folder: Folder) -> Folder:
    """The folder, once with each family of compilers."""
    if request.param == "clang":
        folder.environment |= {"NONSTOP_CC": "clang-19", "NONSTOP_CXX": "clang++-19"}
    return folder
