#!/bin/bash
# nnref-capture on each runtime that runs on a Linux x86-64 host, and nnref diff on what it writes.
# HTP_PYTHON, RUNTIMES_PYTHON, ARMNN_PYTHON and LAVAPIPE name environments that exist; others are
# made here. ONLY is a regular expression for the captures' names. SPOILED_LAYERS is how many layers
# of each are then spoiled in turn.
. "$(dirname "$0")/common.sh"
here=$(dirname "$0")

[ -z "$QUICK" ] || skip "it installs the vendors' runtimes"

make_environment() {
    python3 -m venv "$CACHE/$1"
    "$CACHE/$1/bin/pip" install --quiet "${@:2}"
    "$CACHE/$1/bin/pip" uninstall --quiet --yes openvino-telemetry 2>/dev/null
}

if [ -z "${HTP_PYTHON:-}" ]; then
    cached env-htp make_environment env-htp -r "$SHARED/tools/requirements-qnn.txt"
    HTP_PYTHON=$CACHE/env-htp/bin/python
fi
if [ -z "${RUNTIMES_PYTHON:-}" ]; then
    cached env-runtimes make_environment env-runtimes openvino==2026.5.1 tflite-micro
    RUNTIMES_PYTHON=$CACHE/env-runtimes/bin/python
fi
if [ -z "${ARMNN_PYTHON:-}" ]; then
    tools/setup.sh +python3-pyarmnn +python3-numpy +libarmnn-cpuref-backend22
    ARMNN_PYTHON=/usr/bin/python3
fi

if [ -z "${LAVAPIPE:-}" ]; then
    cached lavapipe micromamba create --yes --quiet --prefix "$(realpath -m "$CACHE/lavapipe")" \
        --override-channels --channel conda-forge mesa-lavapipe libvulkan-loader
    LAVAPIPE=$(realpath "$CACHE/lavapipe")
fi

UINT16_MODELS=$CACHE/uint16-models
cached uint16-models "$HTP_PYTHON" "$here/uint16_models.py" "$SHARED" "$UINT16_MODELS"

export UINT16_MODELS LAVAPIPE HTP_PYTHON RUNTIMES_PYTHON ARMNN_PYTHON SHARED NNREF_BUILD=$BUILD
export PYTHONPATH=$here/../../bindings/python:$SHARED/tools
"$PYTHON" "$here/backends.py" "$CACHE/captures" "${ONLY:-}"
"$PYTHON" "$here/planted_on_htp.py" "$CACHE/captures" "${ONLY:-}"
"$PYTHON" "$here/hunt_backends.py" "$WORK" "${ONLY:-}"
