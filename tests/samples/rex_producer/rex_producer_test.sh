#!/bin/bash
# Every item is taken once and in order, by both consumers, and swapping changes nothing.

set -euo pipefail

output=$("$1")
echo "$output"
[[ $(awk '/took/ { printf "%s ", $4 }' <<<"$output") == "1 4 9 16 25 36 49 64 " ]]
[[ $output == $'made 1\nmade 4\nmade 9\nconsumer 1 took 1\nconsumer 2 took 4\n'* ]]
[[ $(GTHREAD_STACKS=swapped "$1") == "$output" ]]
