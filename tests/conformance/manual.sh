#!/bin/bash
# A newcomer's first hour: the README's commands and the manual's, as written, in a fresh clone.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it builds afresh and installs Qualcomm's runtime; test-manual has the rest"

git clone --quiet . "$WORK/nnref"
cd "$WORK/nnref"
unset BUILD MAKEFLAGS MAKELEVEL PYTHONPATH
awk '/^```/ && inside { exit } inside; /^```sh/ { inside = 1 }' README.md >"$WORK/first.sh"
[ "$(grep -c '^make ' "$WORK/first.sh")" -eq 2 ]
sh -e "$WORK/first.sh" >"$WORK/log" 2>&1 || { tail -n 40 "$WORK/log" && false; }
python3 tests/manual/pages.py . --installing
