#!/bin/bash
# The planted bug shows only in a shuffled schedule, and the seed that is printed replays it.

set -euo pipefail
sample=$1
unset GTHREAD_SHUFFLE XML_OUTPUT_FILE

# fails CASE WORDS: the case fails and says so; what it wrote is left in $output.
fails() {
  local status=0
  output=$("$sample" --color_output=no --run_test="$1" 2>&1) || status=$?
  echo "$output"
  [[ $status == 201 && $output == *"$2"* ]]
}

"$sample" --run_test=the_usual_order_hides_the_bug,the_fix_holds_in_every_order

fails shuffling_finds_it "check shop.sold == 2 has failed"
[[ $output =~ replay\ it\ with\ GTHREAD_SHUFFLE=([0-9]+) ]]
seed=${BASH_REMATCH[1]}
GTHREAD_SHUFFLE=$seed fails shuffling_finds_it "shuffle seeds: $seed "
[[ $output != *"seeds: $seed $((seed + 1)) "* ]]
GTHREAD_SHUFFLE=$seed fails the_usual_order_hides_the_bug "check shop.sold == 2 has failed"

output=$(GTHREAD_SHUFFLE=random "$sample" --run_test=the_fix_holds_in_every_order 2>&1)
[[ $output =~ replay\ with\ GTHREAD_SHUFFLE=([0-9]+) && $output == *"seeds: ${BASH_REMATCH[1]} "* ]]

for value in often 0 -1 1x 99999999999999999999; do
  GTHREAD_SHUFFLE=$value fails the_fix_holds_in_every_order "\"$value\"; use random, or a seed"
done
