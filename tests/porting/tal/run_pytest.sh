#!/bin/bash
# Runs a test file against the trial installation of nonstop-tal.
export TAL_PREFIX=$PWD/porting/tal/prefix PYTHONDONTWRITEBYTECODE=1
exec /usr/bin/python3 -m pytest --quiet --tb=short -p no:cacheprovider \
  --basetemp="$TEST_TMPDIR/pytest" "$@"
