#!/bin/bash
# The builtins that the `operations` suite lacks, and every builtin's options, against LiteRT.
. "$(dirname "$0")/common.sh"

export PYTHONPATH=$SHARED/tools
here=$(dirname "$0")
for seed in $SEEDS; do
    "$PYTHON" "$here/tflite_builtins.py" "$NNREF" "$seed" "$([ -n "$QUICK" ] && echo 1 || echo 3)"
    [ -n "$QUICK" ] || "$PYTHON" "$here/tflite_options.py" "$NNREF" "$seed"
done
