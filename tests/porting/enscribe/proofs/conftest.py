import pytest

from tests.porting.enscribe.proofs.system import System


@pytest.fixture
def system(tmp_path):
    with System(tmp_path) as made:
        yield made
