#!/bin/bash
# Builds the order-entry application, runs it in a scratch folder, and audits its files.
# shellcheck disable=SC2016
set -euo pipefail
built=$(realpath -s "$(dirname "$0")/../../porting")
PATH=$built/cc/prefix/bin:$built/tal/prefix/bin:$built/enscribe/fup:$built/pathway/pathcom:$PATH
cd "$(dirname "$(readlink -f "$0")")"
scratch=$(mktemp -d)
trap 'nonstop-pathcom "\$SHOP" "SHUTDOWN2, MODE IMMEDIATE"; rm -rf "$scratch"' EXIT
export GUARDIAN_ROOT=$scratch GUARDIAN_DIR=$scratch/names GUARDIAN_VOLUME='$DATA.ORDERS'
subvolume=$GUARDIAN_ROOT/data/orders
mkdir -p "$subvolume"

echo "== Compiling"
nonstop-tal stock.tal -o "$subvolume/stocksrv"
nonstop-cc -Wall -Werror order.c -o "$subvolume/ordersrv"
nonstop-cc -Wall -Werror clerks.c -o "$subvolume/clerks"
nonstop-cc -Wall -Werror audit.c -o "$subvolume/audit"

echo "== Creating the files, and starting the servers"
nonstop-fup <files.fup
nonstop-pathcom '$SHOP' <servers.pathcom

echo "== Entering orders"
nonstop-run CLERKS
nonstop-pathcom '$SHOP' 'STATUS SERVER *, DETAIL'

echo "== Shutting down; the monitor's log"
nonstop-pathcom '$SHOP' SHUTDOWN2
trap 'rm -rf "$scratch"' EXIT
cat "$subvolume/pathlog.shop"

echo "== Auditing"
nonstop-run AUDIT
