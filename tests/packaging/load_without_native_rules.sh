#!/bin/bash
# Bazel 9 has no C++ or shell rules of its own, and gets them from its online registry. With no
# network, this gives it empty modules in their place, and has it load every BUILD and .bzl file.
# That finds any name used without its load statement, and any option or attribute of Bazel's own
# that has gone. Nothing is compiled.

# shellcheck source=../../tools/lib/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/lib/common.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$root"

options=("--registry=file://$scratch" --lockfile_mode=off --check_direct_dependencies=off)
for module in apple_support buildozer platforms protobuf zlib rules_{cc,java,license,python,shell}; do
  mkdir "$scratch/$module"
  echo "module(name = '$module')" >"$scratch/$module/MODULE.bazel"
  options+=("--override_module=$module=$scratch/$module")
done

# define FILE DEFINITION...
define() {
  mkdir -p "$scratch/${1%/*}"
  touch "$scratch/${1%/*}/BUILD"
  printf '%s\n' "${@:2}" >"$scratch/$1"
}
rule='(name, **attributes): native.filegroup(name = name)'
define rules_cc/cc/defs.bzl "def "cc_{binary,library,test}"$rule"
define rules_cc/cc/common/cc_common.bzl 'cc_common = struct()'
define rules_cc/cc/common/cc_info.bzl 'CcInfo = provider()'
define rules_shell/shell/sh_binary.bzl "def sh_binary$rule"
define rules_shell/shell/sh_test.bzl "def sh_test$rule"
define platforms/host/constraints.bzl 'HOST_CONSTRAINTS = []'
define platforms/host/BUILD 'platform(name = "host", visibility = ["//visibility:public"])'

bazel query "${options[@]}" //... | wc -l | xargs printf '%d targets loaded\n'
# As tools/install calls it.
bazel build "${options[@]}" "${optimised[@]}" --output_groups=manifest \
  --aspects=//tools/packaging:manifest.bzl%manifest //gthread
