#!/bin/bash
# Seeded one-operator models against LiteRT's reference kernels.
. "$(dirname "$0")/common.sh"

tool=$SHARED/tools/op_differential.py
for seed in $SEEDS; do
    cached "opdiff$seed" "$PYTHON" "$tool" make "$CACHE/opdiff$seed" --seed "$seed"
    "$PYTHON" "$tool" score "$NNREF" "$CACHE/opdiff$seed"
done
