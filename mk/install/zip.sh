#!/bin/sh
# Usage: zip.sh FOLDER NAME=NOTICE...
# Adds the notices to FOLDER, and leaves FOLDER.zip in its place.
set -eu

folder=$1
shift

mkdir -p "$folder/licences"
for notice in "$@"; do
    cp "${notice#*=}" "$folder/licences/${notice%%=*}.txt"
done

# Debian's notices point to its copies of the long licences, which Windows does not have.
grep -oh '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$folder"/licences/*.txt | sort -u |
    while read -r licence; do
        install -D -m 644 "$licence" "$folder/licences/${licence#/usr/share/}.txt"
    done

rm -f "$folder.zip"
(cd "$(dirname "$folder")" && zip -q -9 -X -r -m "${folder##*/}.zip" "${folder##*/}")
echo "Built $folder.zip"
