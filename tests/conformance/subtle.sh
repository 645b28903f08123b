#!/bin/bash
# Subtle bugs and unusual sound devices, simulated in NumPy.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "a seed takes minutes"

bench=$SHARED/tools/subtle_bench.py
for seed in $SEEDS; do
    cached "subtle$seed" "$PYTHON" "$bench" make "$CACHE/subtle$seed" --seed "$seed"
    "$PYTHON" "$bench" score "$NNREF" "$CACHE/subtle$seed" \
        --require passes --require alarms --require causes
    "$PYTHON" "$(dirname "$0")/same_verdicts.py" "$NNREF" "$CACHE/subtle$seed"
done
