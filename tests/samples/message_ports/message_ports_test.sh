#!/bin/bash
# usage: message_ports_test.sh SAMPLE
set -euo pipefail

printf 'upper hello\ncount a b  c\nreverse x\ncount d\n' | "$1" >"$TEST_TMPDIR/output"
diff - "$TEST_TMPDIR/output" <<'END'
HELLO
3 words, 3 in all
there is no service 'reverse'
1 words, 4 in all
end of input
count served 2
upper served 1
END

# The input stays open, so only the signal can stop it.
mkfifo "$TEST_TMPDIR"/{requests,replies}
"$1" <"$TEST_TMPDIR/requests" >"$TEST_TMPDIR/replies" &
server=$!
exec 3>"$TEST_TMPDIR/requests" 4<"$TEST_TMPDIR/replies"
echo 'upper ready' >&3
read -r reply <&4
[[ $reply == READY ]]
kill -INT $server
diff <(printf 'Ctrl-C\ncount served 0\nupper served 1\n') <(LC_ALL=C sort <&4)
wait $server
