#!/bin/bash
# It prints the manual's columns, with a time in each.

set -euo pipefail

for stacks in static swapped; do
  output=$(GTHREAD_STACKS=$stacks "$1")
  echo "$output"
  [[ $output =~ ^Arch\ +ctxsw\ +creat ]]
  [[ $(awk 'NR == 2 { print ($2 > 0 && $3 > 0) }' <<<"$output") == 1 ]]
done
