#!/bin/bash
# usage: expect_ok.sh SECONDS PROGRAM [ARG...]
# Passes if the program ends in time with status 0, and the last line of its output is "ok".

export TMPDIR=$TEST_TMPDIR/tmp
mkdir -p "$TMPDIR"
# A file, since a child that outlived the program would keep a pipe open.
output=$TEST_TMPDIR/output
timeout --kill-after=5 "$@" >"$output"
status=$?
cat "$output"

if ((status == 124)); then
  echo "FAILED: still running after $1 seconds"
elif ((status != 0)); then
  echo "FAILED: exit status $status"
elif [[ $(tail -n 1 "$output") != ok ]]; then
  echo "FAILED: it ended without printing ok"
else
  exit 0
fi
exit 1
