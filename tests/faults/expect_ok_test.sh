#!/bin/bash
# Only a program that prints ok and exits with 0 in time may pass.
set -e

verdict() { tests/faults/expect_ok.sh "$1" sh -c "$2" | tail -n 1; }

[[ $(verdict 60 'echo ok') == ok ]]
[[ $(verdict 60 'echo ok; exit 3') == *'status 3' ]]
[[ $(verdict 60 'echo not ok') == *'without printing ok' ]]
[[ $(verdict 0.1 'echo ok; exec sleep 60') == *'still running'* ]]
if tests/faults/expect_ok.sh 60 true; then exit 1; fi
