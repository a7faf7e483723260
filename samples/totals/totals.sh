#!/bin/bash
# Builds the server with nonstop-cc, runs it with nonstop-run, and is its client.
set -euo pipefail
built=$(dirname "$0")
sources=$(dirname "$(readlink -f "$0")")
PATH=$built/../../porting/cc/prefix/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GUARDIAN_DIR=$scratch/names

nonstop-cc -Wall -Wextra -Werror "$sources/server.c" -o "$scratch/server"
exec 3< <(exec nonstop-run --param HELPER-PROGRAM="$built/helper" --param MAX-CLIENTS=2 \
  "$scratch/server")
server=$!
trap 'kill "$server" 2>/dev/null; rm -rf "$scratch"' EXIT
read -r _ _ _ port <&3
exec 4<>"/dev/tcp/127.0.0.1/$port" 5<>"/dev/tcp/127.0.0.1/$port"

ask() {
  local answer
  echo "$2" >&"$1"
  read -r answer <&"$1"
  echo "$2 -> $answer"
}

ask 5 "1 2 3"
ask 4 "100 200"
if ! read -r 6<>"/dev/tcp/127.0.0.1/$port" <&6; then echo "a third client is turned away"; fi
ask 4 "30000 30000"
read -r news <&3
echo "$news"
ask 4 "40 2"
ask 5 "7"
echo stop >&4
# The pipe ends when the helper has gone, too.
cat <&3
wait "$server"
trap 'rm -rf "$scratch"' EXIT
echo "both have stopped"
