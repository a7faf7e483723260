"""Random calls give what the model does; see random_calls.cc."""

import pytest

from tests.porting.enscribe.proofs.system import HERE, seeds

# A run that never got to these would prove little.
REACHED = {
    "K": ["read 0", "read 1", "read 9", "read 73", "read current 11", "read current 46",
          "insert 0", "insert 10", "insert 21", "update 0", "update 46", "delete 0", "set key 21"],
    "R": ["read 0", "read 73", "read current 11", "insert 0", "insert 10", "update 0", "delete 0"],
    "E": ["read 0", "read 73", "insert 0", "insert 46", "update 0", "update 21", "delete 21"],
    "U": ["read 0", "read 1", "read current 0", "insert 0", "update 0"],
}


@pytest.mark.parametrize("seed", seeds(1, 2))
@pytest.mark.parametrize("auditing", ["audited", "unaudited"])
@pytest.mark.parametrize("kind", REACHED)
def test_random_calls(system, kind, auditing, seed):
    result = system.run(HERE / "random_calls", kind, auditing, str(seed),
                        "1000" if kind == "U" else "5000")
    if result.returncode != 0:
        pytest.fail(result.stderr, pytrace=False)
    outcomes = {line.partition(":")[0] for line in result.stdout.splitlines()}
    assert outcomes >= {*REACHED[kind], *(["end 0", "abort 0"] if auditing == "audited" else [])}
