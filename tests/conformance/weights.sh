#!/bin/bash
# Dynamic range, int4 weights and LiteRT's other kernels, on seeded one-operator models.
. "$(dirname "$0")/common.sh"

cases=10
[ -z "$QUICK" ] || cases=5
for seed in $SEEDS; do
    PYTHONPATH=$SHARED/tools "$PYTHON" "$(dirname "$0")/weights.py" "$NNREF" --seed "$seed" --cases "$cases"
done
