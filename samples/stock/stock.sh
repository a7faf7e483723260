#!/bin/bash
# Starts the server as $STOCK, in a folder of names of its own, and runs the requester.
set -eu
here=$(dirname "$0")
GUARDIAN_DIR=$(mktemp -d)
export GUARDIAN_DIR
GUARDIAN_NAME=\$STOCK "$here/server" &
server=$!
trap 'kill "$server" 2>/dev/null || true; rm -rf "$GUARDIAN_DIR"' EXIT
"$here/requester"
wait "$server"
