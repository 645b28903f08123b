#!/bin/sh
# The demo: demo.sh NNREF, from the project's root. It fails unless each result is the expected one.
set -eu

nnref=$1
model=testdata/digits_int8.tflite

fail() {
    echo "demo: $1" >&2
    exit 1
}

# show STATUS TITLE ARGUMENT... prints a command, runs it, and checks its exit status.
show() {
    wanted=$1
    printf '\n== %s\n' "$2"
    shift 2
    printf '$ %s %s\n' "$nnref" "$*"
    status=0
    "$nnref" "$@" || status=$?
    [ "$status" = "$wanted" ] || fail "the exit status is $status, not $wanted"
}

# report_has PATTERN ARGUMENT... searches a command's JSON, with its white space removed.
report_has() {
    pattern=$1
    shift
    "$nnref" "$@" --json | tr -d ' \n' | grep -Eq "$pattern"
}

set -- run "$model" -i testdata/images/4.png --labels testdata/labels.txt
show 0 "Classify a picture of a four" "$@"
"$nnref" "$@" 2>/dev/null | grep -Ew -f testdata/labels.txt | head -n 1 | grep -qw four ||
    fail "the best class is not four"

show 0 "Judge a real dump from XNNPACK" diff "$model" testdata/dumps/xnnpack

set -- diff "$model" testdata/dumps/planted
show 1 "Judge the same run with a bug planted in op 2" "$@"
report_has '"first_fault":\{"op":2,' "$@" || fail "the first fault is not op 2"
report_has '"first_fault":\{[^}]*"cause":"pad-value"' "$@" || fail "the cause is not pad-value"

printf '\nAs expected: the sound dump passes, and the planted bug is found at op 2.\n'
