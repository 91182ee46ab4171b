# Sourced by the scripts that install or unpack packages.

# Usage: announce ACTION APT PACKAGE...
# Says which packages are wanted, and how many they come to with their dependencies, and how large.
# APT is apt-get, or a function that calls it.
announce() (
    action=$1 apt=$2
    shift 2
    export LC_ALL=C
    plan=$("$apt" -o quiet=1 --print-uris -y --no-install-recommends install "$@")
    count=$(echo "$plan" | sed -n 's/.* \([0-9]*\) newly installed.*/\1/p')
    size=$(echo "$plan" | sed -n 's/^After this operation, \(.*B\) of .*/\1/p')
    echo "About to $action: $*" >&2
    echo "New packages, with dependencies: $count. Disk space: ${size:-0 B}." >&2
)
