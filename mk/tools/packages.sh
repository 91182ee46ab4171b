#!/bin/sh
# Usage: packages.sh PACKAGE...
# Installs those of the Debian packages that are missing. Elsewhere it can only name them.
set -eu

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed for you." >&2
    echo "If the next step fails, install your system's equivalents of: $*" >&2
    exit 0
fi

missing=
for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing. As root, run: apt-get install$missing" >&2
        exit 2
    fi
    sudo=sudo
fi

# shellcheck source=mk/tools/announce.sh
. "$(dirname "$0")/announce.sh"
$sudo apt-get -qq update
# shellcheck disable=SC2086 # the list is meant to split
announce "install with ${sudo:+sudo }apt-get" apt-get $missing
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install $missing
