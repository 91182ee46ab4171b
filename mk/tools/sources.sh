#!/bin/sh
# Usage: sources.sh FOLDER PACKAGE...
# Unpacks Debian source packages as FOLDER/PACKAGE, from the mirrors that this system already uses.
set -eu

# shellcheck source=mk/tools/private_apt.sh
. "$(dirname "$0")/private_apt.sh"
use_mirrors "$1" deb-src ||
    { echo "Or unpack each source package into a folder of its name: $*" >&2; exit 2; }
shift

# The newest version that the mirrors have: some list updates whose sources they do not carry.
download() {
    for version in $(private apt-cache showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -urV); do
        if private apt-get source --only-source --download-only "$1=$version" >log 2>&1; then return; fi
        echo "The mirror lacks the source of $1 $version." >&2
    done
    echo "Cannot fetch the source package $1. $(cat log 2>/dev/null)" >&2
    exit 2
}

echo "About to unpack $# source packages into $folder: $*" >&2
private apt-get -qq update
cd "$folder/apt"
for package in "$@"; do
    download "$package"
    # A folder gets its name only when it is whole.
    dpkg-source -q --no-copy -x "$package"_*.dsc unpacked >log 2>&1 || { cat log >&2; exit 2; }
    mv unpacked "$folder/$package"
done
rm -rf "$folder/apt"
