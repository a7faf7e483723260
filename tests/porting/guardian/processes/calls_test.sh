#!/bin/bash
export GUARDIAN_DIR=$TEST_TMPDIR/names GUARDIAN_ROOT=$TEST_TMPDIR/root
exec tests/porting/guardian/processes/calls
