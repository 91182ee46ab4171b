#!/bin/sh
# Usage: deb.sh FOLDER VERSION NAME=NOTICE...
# Packs what `make install` put in FOLDER/debian/benchlab, and leaves the .deb in place of FOLDER.
set -eu
umask 022

folder=$(cd "$1" && pwd)
version=$2
shift 2
root=$folder/debian/benchlab
docs=$root/usr/share/doc/benchlab

mv "$docs/LICENSE" "$docs/copyright"
for notice in "$@"; do
    printf '\n\n==== This package contains %s, under these terms ====\n\n' "${notice%%=*}"
    cat "${notice#*=}"
done >>"$docs/copyright"

# Not the hooks: benchlab uses them only while they equal the copies inside it.
strip --strip-unneeded "$root/usr/bin/benchlab" "$root/usr/lib/lua/5.4/benchlab.so"
gzip -9n "$root/usr/share/man/man1/benchlab.1"

cp "$(dirname "$0")/control" "$folder/debian/control"
cd "$folder"
cat >debian/changelog <<END
benchlab ($version) unstable; urgency=medium

  * Version $version.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -Ru -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
gzip -9n <debian/changelog >"$docs/changelog.gz"

mkdir "$root/DEBIAN"
# The library's Lua symbols come from the interpreter, which would be worth a warning each.
dpkg-shlibdeps --warnings=0 "$root/usr/bin/benchlab" "$root"/usr/lib/*/*.so "$root"/usr/lib/lua/*/*.so
dpkg-gencontrol -P"$root"
(cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)

package=$(dirname "$folder")/benchlab_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
rm -r "$folder"
echo "Built $package"
