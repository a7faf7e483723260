#!/bin/bash
# All three ways must reach the sum that is worked out here, and bad options must be refused.

set -euo pipefail
sample=$1

check_sum() {
  local stages=$1 items=$2 sum=0 item stage value output way
  for ((item = 0; item < items; ++item)); do
    for ((value = item, stage = 0; stage < stages; ++stage)); do value=$((value * 3 + 1)); done
    sum=$((sum + value))
  done
  output=$("$sample" --stages "$stages" --items "$items")
  echo "$output"
  for way in static swapped stackless; do
    grep -Eq "^$way +[0-9.]+ +[0-9.]+ +[0-9]+  $(printf %016x "$sum")\$" <<<"$output"
  done
}

check_refused() {
  local cause=$1 output status=0
  shift
  output=$("$sample" "$@" 2>&1) || status=$?
  echo "$output"
  [[ $status == 2 && $output == *"$cause"* ]]
}

check_sum 1 3
check_sum 700 5
[[ $("$sample" --help) == usage:* ]]
check_refused "--stages takes a number" --stages 0
check_refused "--items takes a number" --items 12x
check_refused "unexpected argument" 5
