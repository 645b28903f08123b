#!/bin/bash
# Fixed point against hls4ml's C simulation, and QONNX's quantizers against QONNX's own.
# HLS_PYTHON names an environment that has both; ONLY is a regular expression for the designs.
. "$(dirname "$0")/common.sh"
here=$(dirname "$0")

[ -z "$QUICK" ] || skip "it installs hls4ml, and compiles a dozen designs"

make_environment() {
    python3 -m venv "$CACHE/env-hls4ml"
    "$CACHE/env-hls4ml/bin/pip" install --quiet hls4ml==1.3.1 qonnx==1.0.0
}

if [ -z "${HLS_PYTHON:-}" ]; then
    tools/setup.sh +g++
    cached env-hls4ml make_environment
    HLS_PYTHON=$CACHE/env-hls4ml/bin/python
fi

export NNREF_BUILD=$BUILD PYTHONPATH=$here/../../bindings/python
"$HLS_PYTHON" "$here/qonnx_quantizers.py" "$NNREF"
"$HLS_PYTHON" "$here/hls4ml_designs.py" "$NNREF" "$CACHE/hls4ml" "${ONLY:-}"
