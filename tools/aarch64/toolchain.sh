# The tools that build for AArch64 on another CPU. Source it after tools/lib/common.sh.
# shellcheck shell=bash

# Debian's arm64 packages are unpacked here and not installed, which would force an upgrade of each
# library that the system has too. They include the loader and the C library, which must be of one
# build: with the cross compiler's loader and this libc, fork hangs.
aarch64_home=${XDG_CACHE_HOME:-$HOME/.cache}/nonstop-gthread/aarch64

# unpack_arm64 PURPOSE: unpacks what tools/packages.txt lists for it, with all that that depends on.
unpack_arm64() {
  local wanted apt=$aarch64_home/apt sysroot=$aarch64_home/root file
  mapfile -t wanted < <(packages_for "$1")
  [[ $(cat "$aarch64_home/$1" 2>/dev/null) != "${wanted[*]}" ]] || return 0
  echo "Unpacking ${wanted[*]} for arm64 in $sysroot" >&2
  mkdir -p "$apt"/{lists,archives}/partial "$sysroot"
  local get=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$apt" -o "Dir::Cache=$apt"
    -o Dir::State::status=/dev/null -o Debug::NoLocking=true)
  { "${get[@]}" update && "${get[@]}" install --download-only --no-install-recommends \
    "${wanted[@]}"; } </dev/null >&2 || die "cannot fetch Debian's arm64 packages"
  for file in "$apt"/archives/*.deb; do dpkg-deb --extract "$file" "$sysroot"; done
  find "$sysroot" -type l -lname '/*' | while read -r file; do
    ln -sfnr "$sysroot$(readlink "$file")" "$file"
  done
  rm -r "$apt"
  echo "${wanted[*]}" >"$aarch64_home/$1"
}

# stand_in NAME PROGRAM [ARG...]: what NAME means from now on. PROGRAM is the system's own.
stand_in() {
  local program
  program=$(PATH=${PATH//"$aarch64_home/bin:"/} command -v "$2") || die "$2 is not on PATH"
  printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "$program" "${@:3}")" >"$aarch64_home/bin/$1"
  chmod +x "$aarch64_home/bin/$1"
}

# Puts the cross tools first on PATH under their plain names, so that all else works as it would on
# an Arm machine. Bazel gets outputs and a server of its own, which the caller should shut down.
use_aarch64_toolchain() {
  local tool sysroot=--sysroot=$aarch64_home/root
  need cross
  unpack_arm64 arm64
  mkdir -p "$aarch64_home/bin"
  for tool in ar as ld nm objcopy objdump readelf strip; do
    ln -sf "$(command -v "aarch64-linux-gnu-$tool")" "$aarch64_home/bin/$tool"
  done
  for tool in gcc cc; do stand_in $tool aarch64-linux-gnu-gcc "$sysroot"; done
  for tool in g++ c++; do stand_in $tool aarch64-linux-gnu-g++ "$sysroot"; done
  stand_in bazel bazel "--output_user_root=$aarch64_home/bazel"
  export PATH=$aarch64_home/bin:$PATH CC=$aarch64_home/bin/gcc CXX=$aarch64_home/bin/g++
  optimised+=("$branch_protection")
}
