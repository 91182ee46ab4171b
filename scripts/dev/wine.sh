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

# Wine's services would otherwise hold the pipe below open.
wineserver -p
wineboot </dev/null >"$WINEPREFIX/boot.log" 2>&1

# Wine takes over a terminal that it finds on any standard stream.
exec 4>&1
status=$({ { wine "$@" </dev/null 2>&1 3>&- 4>&- && echo 0 >&3 || echo $? >&3; } | cat >&4; } 3>&1)
exit "$status"
