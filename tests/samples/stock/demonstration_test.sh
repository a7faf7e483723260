#!/bin/bash
set -euo pipefail

samples/stock/stock | diff - <(
  cat <<'END'
reserve 300 NUT, or wait for them
reserve 8 BOLT
  BOLT RESERVED for 280 cents
reserve 3 BOLT
  sold out
deliver 500 NUT
  delivered
  NUT RESERVED  for 3000 cents
END
)
