#!/bin/bash
# usage: tests/packaging/released/run.sh [FOLDER]
# Builds the release from git's history, and its samples and suites on its shared libraries. Then
# deletes those libraries and runs the same programs on today's. A FOLDER keeps them for next time.

# shellcheck source=../../../tools/lib/common.sh
source "$(dirname "$(readlink -f "$0")")/../../../tools/lib/common.sh"

release=21efafc2ac0b5fa0a64608430a66f4efedd46983
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "${1-$scratch}/$release"
cd "${1-$scratch}/$release"

build_programs() (
  git -C "$root" cat-file -e "$release^{commit}" ||
    die "this needs the release, commit $release; in a shallow clone, run git fetch --unshallow"
  git -C "$root" archive $release | tar --extract
  local prefix=$scratch/release
  trap 'bazel clean --expunge' EXIT
  PYTHONPATH=. "$python" tools/packaging/install.py "$prefix" --copt=-w
  PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig make --silent --jobs="$(nproc)" \
    --file="$root/tests/packaging/released/programs.mk"
  rm -r "$prefix"
  touch built
)

passed=0
failed=0

check() {
  if TEST_TMPDIR=$(mktemp -d -p "$scratch") timeout 300 "$@" </dev/null &>"$scratch/log"; then
    passed=$((passed + 1))
  else
    echo "FAILED with status $?: $*"
    tail -n 50 "$scratch/log"
    failed=$((failed + 1))
  fi
}

# The loader only warns of a variable whose size has changed, so anything that it says is a fault.
# shellcheck disable=SC2016
check_loading() {
  check bash -c '! ldd -r "$1" 2>&1 | grep -Ev "\(0x[0-9a-f]+\)$" && ldd "$1" | grep -F "$2"' \
    loading "$1" "=> $LD_LIBRARY_PATH/libnonstop-gthread"
}

[[ $(uname -m) == x86_64 ]] || die "the release runs only on x86-64"
need build samples consumers
unset DESTDIR LD_LIBRARY_PATH
[[ -e built ]] || build_programs
install_modules "$scratch/today" "${optimised[@]}"
export LD_LIBRARY_PATH=$scratch/today/lib

while read -r program; do
  check_loading "$program"
done < <(find ./*.suite samples -type f -executable)

for sample in empire_lobby message_ports ordering_bug rex_producer rex_timer three_ways; do
  check "tests/samples/$sample/${sample}_test.sh" "samples/$sample/$sample"
done
check tests/samples/resident/resident_samples_test.sh

# suite NAME CASE...: all of it but these cases.
suite() {
  local left_out=("${@:2}")
  check "./$1.suite" "${left_out[@]/#/--run_test=!}"
}

for name in samples primitives threads cpp io lwp syncrun rex empire; do suite $name; done
# These cases call functions that were never public.
suite cores cores/waiters_are_served_in_order_*
suite sync waiting/{every_wait_times_out,a_swapped_thread_may_be_killed,a_writer_that_leaves}_* \
  waiting/{a_wake_up_that_meets_a_timeout,a_conditions_waiter}_*
# Each of these expects an error number that the page on upgrading says has changed.
suite guardian messages/{open_checks_its_parameters,a_server_holds_4047_requests}

echo "$passed passed, $failed failed"
((failed == 0))
