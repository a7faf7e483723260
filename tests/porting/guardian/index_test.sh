#!/bin/sh
# The manual's index of calls is what the table gives.
diff docs/nonstop/reference/guardian-calls.md porting/guardian/table/guardian-calls.md && exit
echo "Run: python3 porting/guardian/table/calls.py index > docs/nonstop/reference/guardian-calls.md"
exit 1
