#!/bin/sh
# Usage: sysroot.sh FOLDER ARCHITECTURE PACKAGE...
# Unpacks another architecture's packages, and all that they depend on, into FOLDER.
set -eu

# shellcheck source=mk/tools/private_apt.sh
. "$(dirname "$0")/private_apt.sh"
# shellcheck source=mk/tools/announce.sh
. "$(dirname "$0")/announce.sh"
use_mirrors "$1" "deb [arch=$2]" || exit 2
architecture=$2
shift 2

# To this apt the machine is of that architecture, and has nothing installed.
: >"$folder/apt/status"
foreign_apt() {
    private apt-get -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o Dir::State::status="$folder/apt/status" -o Dir::State::extended_states=/dev/null \
        -o Debug::NoLocking=1 "$@"
}

foreign_apt -qq update
announce "unpack for $architecture into $folder" foreign_apt "$@"
foreign_apt -qq install -y --download-only --no-install-recommends "$@"
for package in "$folder"/apt/cache/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
rm -rf "$folder/apt"

# A link to an absolute path would lead out of the folder.
find "$folder" -lname '/*' | while read -r link; do
    ln -sfnr "$folder$(readlink "$link")" "$link"
done
