#!/bin/bash
# nonstop-pathcom as an operator uses it, with a monitor that it starts, and a TAL application.
# shellcheck disable=SC2016
set -euo pipefail
PATH=$PWD/porting/pathway/pathcom:$PATH
tal=$PWD/tests/porting/pathway/from_tal
cd "$TEST_TMPDIR"
export GUARDIAN_DIR=$PWD/names GUARDIAN_ROOT=$PWD/root
unset GUARDIAN_VOLUME
pathcom() { nonstop-pathcom '$PM' "$@"; }
trap 'pathcom "SHUTDOWN2, MODE IMMEDIATE"' EXIT

# fails STATUS TEXT COMMAND...
fails() {
  local status=0 said
  said=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $said == *"$2"* ]] || { echo "${*:3}: status $status: $said" && exit 1; }
}
refused() { fails 1 "$2" pathcom "$1"; }

fails 0 "usage: nonstop-pathcom" nonstop-pathcom --help
fails 0 "nonstop-pathcom (nonstop-gthread) " nonstop-pathcom --version
fails 2 "no monitor is named" nonstop-pathcom
fails 2 "not a process name" nonstop-pathcom STATUS
fails 2 "no option --quiet" nonstop-pathcom --quiet '$PM'
fails 2 "keeps for itself" nonstop-pathcom '$ZPM'

# A monitor that has been told nothing does not stay.
pid=$(pathcom STATUS PATHMON | awk '$1 == "PID" { print $2 }')
SECONDS=0
while grep -qs '^State:.[^Z]' "/proc/$pid/status"; do
  ((SECONDS < 20))
  sleep 0.05
done
refused 'ADD SERVER A, PROGRAM /bin/true' "START PATHWAY must come first"
refused 'START PATHWAY COOL' "cannot open $GUARDIAN_ROOT/data/work/pathctl.pm"

cat >clean <<END
[ The whole configuration
ERRORS 0
SET PATHWAY MAXSERVERCLASSES 3, MAXSERVERPROCESSES 6, MAXTCPS 0, OWNER 8,1, SECURITY "N"
START PATHWAY COLD !

RESET SERVER
SET SERVER PROGRAM "$tal" [ a remark ], STARTUP "SERVE"
SET SERVER (PARAM A 1, B "X ""Y"""), &
    NUMSTATIC 2; SET SERVER MAXSERVERS 2
SET SERVER CPUS (0:1, 2:3), PRI 150, HIGHPIN ON, TIMEOUT 2 HRS
ADD SERVER SUM, MAXSERVERS 1, NUMSTATIC 1
CMDVOL \$V.S
RESET SERVER PARAM A, CPUS, PRI, HIGHPIN, TIMEOUT, STARTUP
ADD SERVER SPARE-2, NUMSTATIC 0, (ASSIGN P.LOG, F, CODE 101, INPUT), PROCESS \$S1 (PRI 9)
START SERVER *
END
pathcom <clean
pathcom 'INFO SERVER *; INFO PATHWAY' >info
diff - info <<END
SERVER SPARE-2
  PROCESSTYPE  GUARDIAN
  ASSIGN       P.LOG, \$V.S.F, CODE 101, INPUT
  AUTORESTART  0
  CREATEDELAY  1 MINS
  DELETEDELAY  10 MINS
  LINKDEPTH    1
  MAXLINKS     0
  MAXSERVERS   2
  NUMSTATIC    0
  PARAM        B "X ""Y"""
  PROCESS      \$S1 (PRI 9)
  PROGRAM      $(sed -n 's/^  PROGRAM  *\(.*from_tal"\?\)$/\1/p' info | head -1)
  TMF          OFF
  VOLUME       \$V.S

SERVER SUM
  PROCESSTYPE  GUARDIAN
  AUTORESTART  0
  CPUS         (0:1, 2:3)
  CREATEDELAY  1 MINS
  DELETEDELAY  10 MINS
  HIGHPIN      ON
  LINKDEPTH    1
  MAXLINKS     0
  MAXSERVERS   1
  NUMSTATIC    1
  PARAM        A 1
  PARAM        B "X ""Y"""
  PRI          150
  PROGRAM      $(sed -n 's/^  PROGRAM  *\(.*from_tal"\?\)$/\1/p' info | head -1)
  STARTUP      SERVE
  TIMEOUT      120 MINS
  TMF          OFF
  VOLUME       \$DATA.WORK
PATHWAY \$PM
  MAXSERVERCLASSES    3
  MAXSERVERPROCESSES  6
  MAXTCPS             0
  OWNER               8,1
  SECURITY            N
END

"$tal"
diff - <(pathcom 'STATUS SERVER *; STATUS PATHWAY') <<'END'
SERVER   STATE   RUNNING  MAXSERVERS  LINKS  BUSY  WAITING
SPARE-2  THAWED        0           2      0     0        0
SUM      THAWED        1           1      1     0        0
PATHWAY  STATE    CLASSES  PROCESSES  LINKS  BUSY  WAITING
$PM      RUNNING        2          1      1     0        0
END

refused 'FROBNICATE' "command line:1: error: expected a PATHCOM command, not 'FROBNICATE'"
refused 'STATUS SERVER NONE' "there is no server class NONE"
refused 'STATUS SUM, LOUDLY' "expected 'DETAIL', not 'LOUDLY'"
refused 'SHUTDOWN2 NOW' "expected the end of the command"
refused 'SET PATHWAY MAXTERMS 1' "START PATHWAY has been given already"
refused 'SET SERVER COLOUR RED' "expected an attribute of SERVER, not 'COLOUR'"
refused 'SET SERVER MAXSERVERS 4096' "from 0 to 4095"
refused 'SET SERVER TIMEOUT 19 HRS' "from 0 to 18"
refused 'SET SERVER TIMEOUT 5' "expected a time"
refused 'SET SERVER TMF MAYBE' "expected ON or OFF"
refused 'SET SERVER VOLUME $A.B.C' "is not a volume"
refused 'SET SERVER PROGRAM ..BAD' "not a Guardian file name"
refused 'SET SERVER DEFINE =T, CLASS TAPE' "the only class"
refused "SET SERVER STARTUP $(printf %0529d 0)" "longer than 528"
refused 'ADD TERM T' "SERVER, the only kind of object"
refused 'ADD SERVER 9' "not a server class's name"
refused 'ADD SERVER B' "needs a PROGRAM"
refused 'ADD SERVER SUM, LIKE SUM' "SUM already"
refused 'ADD SERVER B, LIKE SUM, NUMSTATIC 2' "NUMSTATIC is more than MAXSERVERS"
refused 'ADD SERVER B, LIKE SUM, MAXLINKS 1, LINKDEPTH 2' "LINKDEPTH is more than MAXLINKS"
refused 'ADD SERVER B, LIKE SUM, PROCESSTYPE OSS' "is not for PROCESSTYPE OSS"
refused 'ADD SERVER B, LIKE SUM, MAXSERVERS 4' "MAXSERVERPROCESSES"
refused 'ADD SERVER B, LIKE SUM; ADD SERVER C, LIKE B' "MAXSERVERCLASSES"
fails 1 "standard input:4: error: there is no server class X" \
  pathcom <<<$'ERRORS 1\nTHAW B\nDELETE SERVER (B)\nSTART X\nDELETE SPARE-2'
fails 1 "RUNNING" pathcom <<<$'ERRORS\nNONSENSE\nSTATUS PATHWAY'
same() { diff info <(pathcom 'INFO SERVER *; INFO PATHWAY'); }
same

# The same configuration comes back from the control file, from OBEYFORM, and however it is saved.
{ pathcom INFO PATHWAY, OBEYFORM && echo 'START PATHWAY COLD!' && pathcom 'INFO *, OBEYFORM'; } >obey
pathcom 'SHUTDOWN ! , WAIT'
grep -q 'SUM .*: stopped$' root/data/work/pathlog.pm
refused 'START PATHWAY COLD' "holds an earlier configuration"
pathcom START PATHWAY COOL && same
pathcom 'SHUTDOWN2, MODE ABORT; OBEY ./obey' && same
pathcom SHUTDOWN2
{ printf '\xEF\xBB\xBF' && sed -E 's/^[A-Z]+ [A-Z]+/\L&/; s/ /\t/; s/$/\r/' clean | head -c -2; } >saved
pathcom <saved && same
pathcom SHUTDOWN2

# A damaged control file is refused, and left as it is.
sed -i '$d' root/data/work/pathctl.pm
cp root/data/work/pathctl.pm cut
refused 'START PATHWAY COOL' "pathctl.pm:4: the file is cut short"
cmp cut root/data/work/pathctl.pm
