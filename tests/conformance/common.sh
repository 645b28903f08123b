# What every outside suite starts with. `make conformance` sets BUILD, SHARED and PYTHON_ENV.
# QUICK is not empty in CI: one seed, and the stored dumps.
set -euo pipefail

BUILD=${BUILD:-build}
SHARED=${SHARED:-../shared}
QUICK=${QUICK:-}
PYTHON=${PYTHON:-${PYTHON_ENV:-build/venv}/bin/python}
NNREF=$BUILD/nnref
# Generated suites depend only on their seed, so they are kept between runs.
CACHE=${CACHE:-build/suites}
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
export PYTHONDONTWRITEBYTECODE=1 ORT_DISABLE_TELEMETRY=1

SEEDS=${SEEDS:-1 2 3}
[ -z "$QUICK" ] || SEEDS=${SEEDS%% *}

# skip REASON: ends the suite, which then counts as neither passed nor failed.
skip() {
    echo "skipped: $1"
    exit 77
}

# cached NAME COMMAND...: runs the command, which fills $CACHE/NAME, unless it has finished before.
cached() {
    local name=$1
    shift
    mkdir -p "$CACHE"
    { # Suites run side by side, and two may want the same cases.
        flock 9
        [ ! -e "$CACHE/$name.done" ] || return 0
        rm -rf "${CACHE:?}/$name"
        "$@"
        touch "$CACHE/$name.done"
    } 9>"$CACHE/$name.lock"
}

# fault_cases SEED: points $cases at the fault benchmark. It also sets $bench and $small.
fault_cases() {
    bench=$SHARED/tools/fault_bench.py
    small=("$SHARED"/faults/models/{kws_int8,mobilenet_v1_025_uint8,patchwork_f32,patchwork_int8,vww_int8}.tflite
        "$SHARED"/models/{resnet8_int8.tflite,resnet8_f32.tflite@255})
    large=("$SHARED"/models/{blazeface_int8,mobilenet_v2_int8,selfie_int8,yolox_nano_int8}.tflite)
    cases=$SHARED/faults
    [ -z "$QUICK" ] || return 0
    cases=$CACHE/faults$1
    cached "faults$1" "$PYTHON" "$bench" make "$cases" --seed "$1" --cases 150 "${small[@]}" "${large[@]}"
}

install_exporter() {
    "$PYTHON" -m venv "$CACHE/env-exports"
    "$CACHE/env-exports/bin/pip" install --quiet -r tools/requirements-exports.txt
}

export_vision_models() {
    cached env-exports install_exporter
    "$CACHE/env-exports/bin/python" tests/conformance/export_models.py "$CACHE/exports$1" "$1" \
        >"$WORK/log" 2>&1 || { cat "$WORK/log" && false; }
}

# vision_exports SEED: fills $CACHE/exportsSEED. The first call installs PyTorch, about 7 GB.
vision_exports() { cached "exports$1" export_vision_models "$1"; }

fetch_minilm() {
    "$(dirname "$PYTHON")/hf" download --quiet Xenova/all-MiniLM-L6-v2 \
        onnx/model.onnx onnx/model_quantized.onnx --local-dir "$CACHE/minilm"
    "$PYTHON" tests/conformance/onnx_transformers.py --quantize "$CACHE"/minilm/onnx/model{,_4bit}.onnx
}

# Fills $CACHE/minilm/onnx with all-MiniLM-L6-v2 in float, int8 and 4 bits.
minilm() { cached minilm fetch_minilm; }
