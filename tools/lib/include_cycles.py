"""Fails if the given C++ files include each other in a circle.

A source and its header count as one. Bazel refuses circles only between targets.
"""

import graphlib
import re
import sys
from pathlib import Path


def unit(path: str) -> str:
    return str(Path(path).with_suffix(""))


def main() -> None:
    graph: dict[str, set[str]] = {}
    for path in sys.argv[1:]:
        included = re.findall(r'^#include "(.*)"', Path(path).read_text(), re.MULTILINE)
        graph.setdefault(unit(path), set()).update({unit(name) for name in included} - {unit(path)})
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        sys.exit("a circle of includes: " + " -> ".join(reversed(error.args[1])))


if __name__ == "__main__":
    main()
