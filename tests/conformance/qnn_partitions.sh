#!/bin/bash
# `check --target qualcomm` on ONNX files, against the partitions of ONNX Runtime's QNN provider.
# HTP_PYTHON names an environment that has it; otherwise one is made here.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it installs Qualcomm's runtime"

make_environment() {
    python3 -m venv "$CACHE/env-htp"
    "$CACHE/env-htp/bin/pip" install --quiet -r "$SHARED/tools/requirements-qnn.txt"
}
[ -n "${HTP_PYTHON:-}" ] || cached env-htp make_environment
"${HTP_PYTHON:-$CACHE/env-htp/bin/python}" "$(dirname "$0")/qnn_partitions.py" "$NNREF" "$WORK" \
    "$SHARED"/onnx/resnet8-quark/resnet8_{f32,a8w8,xint8}.onnx "$SHARED/onnx/mnist-8/model.onnx"
