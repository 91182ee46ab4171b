#!/bin/sh
# Usage: wine.sh PREFIX PROGRAM.exe [ARGUMENT...]
# Runs a program under Wine with no console and no display, in a prefix that is made at first use.
# Whatever still runs in that prefix afterwards is ended.
set -eu

mkdir -p "$1"
WINEPREFIX=$(cd "$1" && pwd)
shift
# Without the overrides Wine offers to download .NET and a browser, and debugs every crash.
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe,winemenubuilder.exe='
export LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY
trap 'wineserver -k || true' EXIT
trap 'exit 2' HUP INT TERM

# Debian's Wine has no preloader, so a heap at a random address can take a page that Wine needs, and
# then a program fails to start.
steady=
if setarch -R true 2>/dev/null; then steady='setarch -R'; fi

# The server and its services start here, or they would hold the pipe below open.
{ wineserver -p10 && $steady wineboot; } </dev/null >"$WINEPREFIX/boot.log" 2>&1 ||
    { cat "$WINEPREFIX/boot.log" >&2; exit 2; }

# Wine takes over a terminal that it finds on any standard stream, so it writes to a pipe.
run() {
    $steady wine "$@" </dev/null 2>&1 3>&- 4>&- && echo 0 >&3 || echo $? >&3
    wineserver -k || true
}
exec 4>&1
status=$({ run "$@" | cat >&4; } 3>&1)
exit "$status"
