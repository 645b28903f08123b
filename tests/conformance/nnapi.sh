#!/bin/bash
# Android's conformance cases against libneuralnetworks.so.
. "$(dirname "$0")/common.sh"

library=$BUILD/libneuralnetworks.so

foreign=$(nm -D --defined-only "$library" | grep -v ' ANeuralNetworks' || true)
[ -z "$foreign" ] || { echo "$library also exports: $foreign"; exit 1; }

# Python can load a sanitized library only if the sanitizer came first. It leaks by design.
sanitizer=$(ldd "$library" | awk '/libasan/ { print $3 }')

# play SUMMARY OPTION...: the count is part of the check, so that no case goes missing unnoticed.
play() {
    local summary=$1
    shift
    LD_PRELOAD=$sanitizer ASAN_OPTIONS=detect_leaks=0 python3 "$SHARED/tools/nnapi_conformance.py" \
        "$library" "$SHARED/nnapi/cases" --exact-int32 "$@" >"$WORK/report" || true
    grep -E '^FAIL|^ +and ' "$WORK/report" || true
    echo "${*:-as declared}: $(tail -n 1 "$WORK/report")"
    [ "$(tail -n 1 "$WORK/report")" = "$summary" ]
}

play "7309 passed, 0 failed"
[ -n "$QUICK" ] || play "7309 passed, 0 failed" --device nnref-fma
play "6697 passed, 0 failed" --dynamic
play "1382 passed, 0 failed" --bf16 --device nnref-bf16
