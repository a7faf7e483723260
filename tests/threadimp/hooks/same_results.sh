#!/bin/bash
# usage: same_results.sh PLAIN HOOKED
# The scenes must print the same with the hooks, wherever they run, as they do without.
set -euo pipefail

"$1" kernel >"$TEST_TMPDIR/plain"
[[ $(tail -n 1 "$TEST_TMPDIR/plain") == end ]]
for mode in kernel swapped static; do
  echo "$mode"
  "$2" "$mode" | diff -U 4 "$TEST_TMPDIR/plain" -
done
