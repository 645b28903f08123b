#!/bin/bash
# all-MiniLM-L6-v2 and SmolLM2-135M-Instruct, from the model hub, against ONNX Runtime.
# The first run installs PyTorch to export the decoder, and leaves about 1 GB of models in $CACHE.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it downloads large models"
script=$(dirname "$0")/onnx_transformers.py

# conda-forge has a PyTorch without CUDA, which is much smaller.
export_decoder() {
    local tools=$WORK/exporter
    if command -v micromamba >/dev/null; then
        micromamba create -y -q -p "$tools" -c conda-forge python=3.11 pip 'pytorch=2.9.1=cpu*'
    else
        "$PYTHON" -m venv "$tools"
    fi
    "$tools/bin/pip" install --quiet torch==2.9.1 optimum-onnx==0.1.0 transformers==4.57.6 \
        onnx==1.24.0 onnxruntime==1.32.0
    "$tools/bin/optimum-cli" export onnx -m HuggingFaceTB/SmolLM2-135M-Instruct \
        --task text-generation-with-past "$CACHE/smollm2"
    "$PYTHON" "$script" --quantize "$CACHE"/smollm2/model{,_4bit}.onnx
}

minilm
cached smollm2 export_decoder
"$PYTHON" "$script" "$NNREF" "$CACHE/minilm/onnx" "$CACHE/smollm2"
