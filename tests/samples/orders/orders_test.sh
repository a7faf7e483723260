#!/bin/bash
# shellcheck disable=SC2016
set -euo pipefail
output=$TEST_TMPDIR/output
samples/orders/orders | tee "$output"

# The server was killed with an order in hand, and came back.
grep -q '^order [0-9]*: Pathsend error 904 with 201$' "$output"
grep -q '^350 accepted, 50 refused for want of stock, [1-9][0-9]* tried again$' "$output"
grep -Eq '^ORDER +\$ORD1 +[0-9]+ +STATIC +RUNNING .* stopped by process [0-9]+$' "$output"
diff - <(sed '1,/== Auditing/d' "$output") <<'END'
PART      RECEIVED  ON HAND  ORDERED
BOLT          1000      900      100
GASKET         100        0      100
NUT           1000      700      300
WASHER        1000      600      400
350 orders bill 50500, the parts taken are worth 50500, and the customers owe 50500
the audit balances
END
