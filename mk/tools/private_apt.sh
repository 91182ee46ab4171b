# Sourced by the scripts that fetch packages without installing them. They need no root and leave
# apt's configuration alone, since their lists are their own.

# Usage: use_mirrors FOLDER KIND
# Sets `folder`, and lists in FOLDER/apt the mirrors that this system already uses, as lines that
# start with KIND, such as deb-src.
use_mirrors() {
    mkdir -p "$1/apt/lists/partial" "$1/apt/cache/archives/partial" "$1/apt/parts"
    folder=$(cd "$1" && pwd)
    for origin in Debian Ubuntu; do
        # shellcheck disable=SC2016 # apt expands these
        apt-get indextargets --format "$2"' $(REPO_URI) $(RELEASE) $(COMPONENT)' \
            'Created-By: Packages' "Origin: $origin"
    done | sort -u >"$folder/apt/sources.list"
    [ -s "$folder/apt/sources.list" ] && return
    echo "apt knows no Debian or Ubuntu mirror. Run 'apt-get update' as root." >&2
    return 1
}

# Usage: private apt-get|apt-cache ARGUMENT...
private() {
    tool=$1
    shift
    "$tool" -q -o Dir::Etc::sourcelist="$folder/apt/sources.list" \
        -o Dir::Etc::sourceparts="$folder/apt/parts" -o Dir::State::lists="$folder/apt/lists" \
        -o Dir::Cache="$folder/apt/cache" -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Retries=3 "$@"
}
