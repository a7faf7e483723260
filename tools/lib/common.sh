# What the commands in tools/ and .ci/run share. Source it; it leaves the working directory alone.
# shellcheck shell=bash disable=SC2034

set -euo pipefail

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)

# Debian's Python packages belong to the system's interpreter, whatever comes first on PATH.
python=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1

# Outside CI, a newer compiler's new warning must not keep anyone from running or installing.
optimised=(--compilation_mode=opt)
[[ -n ${CI:-} ]] || optimised+=(--copt=-Wno-error)

# On Arm, one object that is built without this takes the protection from a whole program.
branch_protection=--copt=-mbranch-protection=standard
[[ $(gcc -dumpmachine 2>/dev/null || uname -m) != aarch64* ]] || optimised+=("$branch_protection")

die() {
  echo "$0: $*" >&2
  exit 2
}

# Prints the comment that opens the calling script.
usage() {
  sed -n '2,/^$/s/^# \?//p' "$0"
}

# packages_for PURPOSE...: prints what tools/packages.txt lists for these purposes.
packages_for() {
  local purpose package
  while read -r purpose package; do
    if [[ -n $package && " $* " == *" $purpose "* ]]; then echo "$package"; fi
  done <"$root/tools/packages.txt"
}

# need PURPOSE...: installs those packages, if they are missing.
need() {
  local package wanted missing=() as_root=()
  mapfile -t wanted < <(packages_for "$@")

  if ! grep -qsx 'ID=debian' /etc/os-release; then
    echo "$0: this needs your system's equivalents of these Debian packages: ${wanted[*]}" >&2
    command -v bazel >/dev/null || die "bazel is not on PATH"
    return
  fi

  local installed
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n')
  for package in "${wanted[@]}"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq
    -o DPkg::Lock::Timeout=300)
  { "${apt[@]}" update && "${apt[@]}" install --no-install-recommends "${missing[@]}"; } \
    </dev/null >&2 || die "as root, install these packages and try again: ${missing[*]}"

  # Debian starts this service, now and at each boot. The tests start servers of their own.
  if [[ " ${missing[*]} " == *" redis-server "* ]]; then
    { "${as_root[@]}" update-rc.d redis-server disable &&
      "${as_root[@]}" service redis-server stop; } </dev/null >&2 ||
      echo "$0: the redis-server service may still be running; nothing here needs it" >&2
  fi
}

# conda_package NAME VERSION: installs a package that Debian lacks, and prints its prefix.
conda_package() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/nonstop-gthread/$1-$2
  if ! compgen -G "$prefix/conda-meta/$1-$2-*.json" >/dev/null; then
    command -v micromamba >/dev/null || die "install micromamba, which fetches $1 from conda-forge"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$1=$2" >&2 ||
      die "cannot install $1 $2 from conda-forge"
  fi
  echo "$prefix"
}

# install_modules PREFIX [BAZEL_OPTION...]
install_modules() {
  PYTHONPATH=$root "$python" "$root/tools/packaging/install.py" "$@"
}
