#!/bin/bash
# The fault benchmark on whole and on partial dumps, and bugs that are not among its kinds.
. "$(dirname "$0")/common.sh"

for seed in $SEEDS; do
    fault_cases "$seed"
    rounds=4
    [ -z "$QUICK" ] || rounds=1
    "$PYTHON" "$bench" score "$NNREF" "$cases"
    "$PYTHON" "$bench" partial "$NNREF" "$cases"
    PYTHONPATH=$SHARED/tools "$PYTHON" "$(dirname "$0")/other_faults.py" "$NNREF" "$seed" $rounds "${small[@]}"
done
