#!/bin/bash
# Builds the Debian package, installs it on this system, runs each client, and removes it again.

# shellcheck source=../../tools/lib/common.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/lib/common.sh"

((EUID == 0)) || die "only root can install a package"
if dpkg-query --status nonstop-gthread &>/dev/null; then
  die "nonstop-gthread is installed already, and this test would remove it"
fi
need test
unset LD_LIBRARY_PATH PKG_CONFIG_PATH
scratch=$(mktemp -d)
trap 'dpkg --purge nonstop-gthread &>/dev/null; rm -rf "$scratch"' EXIT
cd "$scratch"

package=$("$root/tools/package")
dpkg --install "$package"
# A minimal system may list man pages and not unpack them.
files=$(dpkg --listfiles nonstop-gthread)
sed -n 's|^/usr/bin/||p' <<<"$files" | while read -r command; do
  grep -qxF "/usr/share/man/man1/$command.1.gz" <<<"$files" || die "$command has no man page"
done
for client in "$root"/tests/packaging/clients/*; do
  name=$(basename "$client")
  module=nonstop-gthread-${name%%.*}
  compiler=(cc)
  [[ $name == *.c ]] || compiler=(c++ -std=c++20)
  read -ra flags < <(pkg-config --cflags --libs "${module%-base}")
  "${compiler[@]}" "$client" "${flags[@]}" -o client
  output=$(./client)
  [[ $output == ok ]] || die "$name printed '$output'"
done

echo '#include <cextdecs(FILE_CLOSE_)> nolist
int main(void) { return FILE_CLOSE_(9) != 16; }' >nonstop.c
nonstop-cc nonstop.c -o nonstop
./nonstop

nonstop-tal "$root/tests/packaging/subjects/greeting.tal" -o greeting
[[ $(./greeting) == ok ]] || die "the TAL program did not print ok"

dpkg --purge nonstop-gthread
if pkg-config --exists nonstop-gthread; then die "the package left its files behind"; fi
