#!/bin/bash
# All nine ticks are heard, and none early.

set -euo pipefail

for stacks in static swapped; do
  output=$(GTHREAD_STACKS=$stacks "$1")
  echo "$output"
  [[ $(awk '$7 >= $1 * $5 { print $1, $5 }' <<<"$output" | sort -u | wc -l) == 9 ]]
done
