#!/bin/bash
# Two players and a rude third use the lobby across an update, and then a signal closes it.

set -euo pipefail
lobby=$1

# hear FD PATTERN
hear() {
  IFS= read -r -t 60 -u "$1" line
  echo "$1: $line"
  [[ $line =~ ^$2$ ]]
}

# ask FD COMMAND PATTERN
ask() {
  echo "$2" >&"$1"
  hear "$1" "$3"
}

# It skips the updates that have been logged so far.
await_update() {
  while read -r -t 0 -u 3; do hear 3 'year [0-9]+'; done
  hear 3 'year [0-9]+'
}

play() {
  local signal=$1 server port
  mkfifo "$TEST_TMPDIR/$signal"
  "$lobby" --update 1 >"$TEST_TMPDIR/$signal" &
  server=$!
  exec 3<"$TEST_TMPDIR/$signal"
  hear 3 'listening on 127.0.0.1:([0-9]+)'
  port=${BASH_REMATCH[1]}
  exec 4<>"/dev/tcp/127.0.0.1/$port" 5<>"/dev/tcp/127.0.0.1/$port" 6<>"/dev/tcp/127.0.0.1/$port"
  for player in 4 5 6; do hear $player welcome; done

  printf '%0128d' 0 >&6
  hear 6 'line too long'
  hear 6 goodbye
  ask 4 'name ann' 'you are ann'
  ask 5 $'name bob\r' 'you are bob'
  ask 5 'name b b' 'commands: .*'
  ask 4 build 'you have 1 farms'
  await_update
  ask 5 who 'year [1-9][0-9]*, ann has [1-9][0-9]* gold, bob has [1-9][0-9]+ gold'
  ask 5 quit goodbye

  kill -s "$signal" "$server"
  hear 4 'the lobby is closing'
  [[ $(tail -n 1 <&3) == "closed on signal $(kill -l "$signal")" ]]
  wait "$server"
}

trap 'jobs -p | xargs -r kill' EXIT
GTHREAD_STACKS=static play TERM
GTHREAD_STACKS=swapped play HUP
[[ $("$lobby" --help) == usage:* ]]
[[ $("$lobby" --port 70000 2>&1 || echo "status $?") == *"--port takes a number"*"status 2" ]]
