#!/bin/bash
# Real exports: SmolLM2 from onnxruntime-genai's builder, as in docs/tasks/language.md, and a
# decoder from LiteRT's generative exporter. It shares the `exports` suite's PyTorch, of about 7 GB.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it installs PyTorch"
here=$(dirname "$0")
exporter=$CACHE/env-exports

install_exporter() {
    "$PYTHON" -m venv "$exporter"
    "$exporter/bin/pip" install --quiet -r tools/requirements-exports.txt
}

quietly() {
    "$@" >"$WORK/log" 2>&1 || { tail "$WORK/log" && false; }
}

cached env-exports install_exporter
cached env-genai "$exporter/bin/pip" install --quiet --no-deps --target "$CACHE/env-genai" \
    -r tools/requirements-language.txt
cached litert-decoder quietly "$exporter/bin/python" "$here/language_export.py" "$CACHE/litert-decoder"
"$PYTHON" "$here/language_litert.py" "$NNREF" "$CACHE/litert-decoder/model.tflite" "$WORK"

export PYTHONPATH=$CACHE/env-genai:bindings/python NNREF_BUILD=$BUILD
cached smollm2-genai quietly "$exporter/bin/python" -m onnxruntime_genai.models.builder -p int4 -e cpu \
    -m HuggingFaceTB/SmolLM2-135M-Instruct -o "$CACHE/smollm2-genai" -c "$WORK/hub" --extra_options hf_token=false
"$exporter/bin/python" -m nnref.capture "$CACHE/smollm2-genai/model.onnx" --backend onnxruntime \
    --prompt "The three largest cities of France are" --steps 32 -o "$WORK/steps"
"$NNREF" diff "$CACHE/smollm2-genai/model.onnx" "$WORK/steps"
