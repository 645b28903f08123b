#!/bin/bash
# The dynamic-range, integer and auxiliary-input forms of the recurrent operators, and the options
# of TFLite_Detection_PostProcess, against LiteRT.
. "$(dirname "$0")/common.sh"

for seed in $SEEDS; do
    PYTHONPATH=$SHARED/tools "$PYTHON" "$(dirname "$0")/recurrent.py" "$NNREF" "$seed"
done
