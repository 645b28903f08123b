#!/bin/bash
# diff on fixed-point designs that NumPy simulates with random formats, sound and with one bug.
. "$(dirname "$0")/common.sh"

for seed in $SEEDS; do
    "$PYTHON" "$(dirname "$0")/fixed_point.py" "$NNREF" "$seed" "$([ -n "$QUICK" ] && echo 1 || echo 6)"
done
