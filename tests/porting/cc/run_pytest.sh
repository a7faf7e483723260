#!/bin/bash
# Runs a test file against the trial installation of nonstop-cc.
export NONSTOP_CC_UNDER_TEST=$PWD/porting/cc/prefix/bin/nonstop-cc PYTHONDONTWRITEBYTECODE=1
exec /usr/bin/python3 -m pytest --quiet --tb=short -p no:cacheprovider \
  --basetemp="$TEST_TMPDIR/pytest" "$@"
