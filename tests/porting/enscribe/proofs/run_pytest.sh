#!/bin/bash
# Runs a test file against the programs that Bazel has built.
export PYTHONDONTWRITEBYTECODE=1
exec /usr/bin/python3 -m pytest --quiet --tb=short -rs -p no:cacheprovider \
  --basetemp="$TEST_TMPDIR/pytest" "$@"
