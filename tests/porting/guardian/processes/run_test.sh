#!/bin/bash
# nonstop-run, with a program that nonstop-cc builds and with two in TAL.
# shellcheck disable=SC2016  # Guardian's names start with $.
set -u
here=$PWD/tests/porting/guardian/processes
PATH=$PWD/porting/cc/prefix/bin:$PATH
cd "$TEST_TMPDIR" || exit
export GUARDIAN_DIR=$PWD/names GUARDIAN_ROOT=$PWD/root
exec </dev/null
failed=0

# check STATUS OUTPUT COMMAND...
check() {
  local output status
  output=$("${@:3}" 2>&1)
  status=$?
  if [[ $status != "$1" || $output != "$2" ]]; then
    printf '%s\n  gave %s: %s\n  and not %s: %s\n' "${*:3}" "$status" "$output" "$1" "$2"
    failed=1
  fi
}

refused() {
  check 2 "nonstop-run: error: $1"$'\n'"Try 'nonstop-run --help'." nonstop-run "${@:2}"
}

mkdir -p root/data/work
nonstop-cc -Wall -Werror "$here/show.c" -o root/data/work/show || exit
echo "a line" >root/data/work/text

check 7 '[7][a b] $DATA.WORK $ZTTY' root/data/work/show 7 'a b'
check 0 '[--help][][a b] $DATA.WORK $ZTTY' nonstop-run show --help '' 'a b'
check 255 '[256] $DATA.WORK $ZTTY' nonstop-run '$data.work.show' 256
check 0 ' $DATA.WORK $DATA.WORK.TEXT
param $(x) "y";, cut $(x
assign of 2: $DATA   WORK    LOGFILE |
define a line
in a line' nonstop-run --name '$X' --param 'a-b=$(x) "y";' --assign LOG=logfile --assign 'T=$T' \
  --define =DATA=text --in '$DATA.WORK.TEXT' show
check 0 '' nonstop-run --in root/data/work/text --out result show
check 0 $' $DATA.WORK $ZTTY\nin a line' cat result
check 0 '' nonstop-run --out '$NEW.SUB.OUT' show
check 0 ' $DATA.WORK $ZTTY' cat root/new/sub/out
check 0 $'[300][a "b"] $DATA.WORK $ZTTY\nopen not taken, code 300' \
  "$here/calls" show '300  "a ""b"""'

check 0 $'hello\n00002\n32768\n00003\n00002\n00000\n00101\n00001\n00004' \
  nonstop-run --param A=1 --param B=2 --assign C=D "$here/initializer" hello
check 3 '' nonstop-run --param A=1 --param B=2 --param C=3 "$here/by_hand"
check 0 'open taken, code 0' "$here/calls" "$here/by_hand" text

check 4 '' nonstop-run /bin/sh -c 'exit 4'
check 9 'nonstop-run: /bin/sh abended: Terminated' nonstop-run /bin/sh -c 'kill $$'
check 1 'nonstop-run: error: cannot run show: the name $A is in use' \
  nonstop-run --name '$A' /bin/sh -c 'nonstop-run --name \$A show'
check 1 'nonstop-run: error: cannot run text: it is not an executable program' nonstop-run text
refused 'no program is named'
refused "'A' is not a process name, such as '\$ECHO' in quotes" --name A show
refused 'the value of PARAM A is longer than 255 bytes' --param "A=$(printf %256s x)" show
refused "the program's arguments are longer than 528 bytes" show "$(printf %529s x)"
refused '../x is not a Guardian file name' --assign A=../x show
exit "$failed"
