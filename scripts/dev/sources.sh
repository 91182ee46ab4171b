#!/bin/sh
# Usage: sources.sh FOLDER PACKAGE...
# Unpacks Debian source packages as FOLDER/PACKAGE, from the mirrors that this system already uses.
# It needs no root and leaves apt's configuration alone, since its lists are its own.
set -eu

mkdir -p "$1/apt/lists/partial" "$1/apt/cache" "$1/apt/parts"
folder=$(cd "$1" && pwd)
shift

for origin in Debian Ubuntu; do
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Created-By: Packages' "Origin: $origin"
done | sort -u >"$folder/apt/sources.list"

if [ ! -s "$folder/apt/sources.list" ]; then
    echo "apt knows no Debian or Ubuntu mirror. Run 'apt-get update' as root, or unpack" >&2
    echo "these source packages into folders of their names in $folder: $*" >&2
    exit 2
fi

private() {
    tool=$1
    shift
    "$tool" -q -o Dir::Etc::sourcelist="$folder/apt/sources.list" \
        -o Dir::Etc::sourceparts="$folder/apt/parts" -o Dir::State::lists="$folder/apt/lists" \
        -o Dir::Cache="$folder/apt/cache" -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Retries=3 -o APT::Get::Only-Source=1 -o APT::Cache::Only-Source=1 "$@"
}

# The newest version that the mirrors have: some list updates whose sources they do not carry.
download() {
    for version in $(private apt-cache showsrc "$1" | sed -n 's/^Version: //p' | sort -urV); do
        if private apt-get source --download-only "$1=$version" >log 2>&1; then return; fi
        echo "The mirror lacks the source of $1 $version." >&2
    done
    echo "Cannot fetch the source package $1. $(cat log 2>/dev/null)" >&2
    exit 2
}

echo "Fetching source packages with apt-get: $*" >&2
private apt-get -qq update
cd "$folder/apt"
for package in "$@"; do
    download "$package"
    # A folder gets its name only when it is whole.
    dpkg-source -q --no-copy -x "$package"_*.dsc unpacked >log 2>&1 || { cat log >&2; exit 2; }
    mv unpacked "$folder/$package"
done
rm -rf "$folder/apt"
