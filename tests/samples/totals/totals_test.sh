#!/bin/bash
set -euo pipefail
samples/totals/totals >"$TEST_TMPDIR/output"
diff - "$TEST_TMPDIR/output" <<'END'
1 2 3 -> 6
100 200 -> 300
a third client is turned away
30000 30000 -> failed
the helper ended with code -1
40 2 -> 42
7 -> 7
both have stopped
END
