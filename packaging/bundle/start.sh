#!/bin/sh
# Starts the termpilot for this machine. The client has /bin/sh run this file, since it may unpack the bundle without execute bits.
case $(/usr/bin/uname -sm 2>/dev/null || /bin/uname -sm) in
Darwin*) platform=darwin_all ;;
"Linux x86_64") platform=linux_amd64 ;;
"Linux aarch64") platform=linux_arm64 ;;
*) echo "termpilot: this bundle is for macOS, and for Linux on x86-64 or arm64" >&2 && exit 1 ;;
esac
program=${0%/*}/$platform/termpilot
test -x "$program" || /bin/chmod u+x "$program" || exit
exec "$program" "$@"
