#!/bin/bash
set -euo pipefail

same() {
  [[ $1 == "$2" ]] && return
  echo "expected '$2', got '$1'" >&2
  exit 1
}

same "$(samples/resident_passes/resident_passes | xargs)" \
  "Twice in turn: Pass one! Pass one! Four at once: Pass one! Pass one! Pass one! Pass one!"

shell=samples/resident_shell/resident_shell
"$shell" --help | grep -q -e --listen
[[ $("$shell" --listen nowhere 2>&1 || echo "status $?") == *"cannot listen on nowhere"*"status 1" ]]

coproc server { exec "$shell" --listen 127.0.0.1:0; }
# shellcheck disable=SC2154 # coproc sets it.
server_id=$server_PID
trap 'kill "$server_id"' EXIT
read -r -t 60 banner <&"${server[0]}"

expect() {
  read -r -t 60 reply <&"$1"
  same "${reply% (run*}" "$2"
}

# Fifty sums overlap, each in its own copy of one global.
connections=()
for number in {0..49}; do
  exec {connection}<>"/dev/tcp/127.0.0.1/${banner##*:}"
  connections+=("$connection")
  echo "sum $number $number $number 1" >&"$connection"
done
for number in {0..49}; do expect "${connections[number]}" $((3 * number + 1)); done

printf 'echo %%s  two\r\n\nsum 1 x\nabsent\nsum\n' >&"$connection"
expect "$connection" "%s two"
expect "$connection" "sum: not a number: x"
expect "$connection" "exit status 2"
expect "$connection" "absent: no such command; try echo or sum"
read -r -t 60 reply <&"$connection"
same "$reply" "0 (run 52)"

printf '%01025d' 0 >&"$connection"
expect "$connection" "the line is too long"
echo "echo still here" >&"${connections[0]}"
expect "${connections[0]}" "still here"
