#!/usr/bin/env python3
"""Make the demo's two dumps of digits_int8.tflite. Needs ai-edge-litert 2.4.1 and pillow.

dumps/xnnpack is every layer as LiteRT computed it with XNNPACK. dumps/planted is the same run
with one bug put in on purpose: a convolution pads with the stored value 0, not with the zero point.
LiteRT computes the later layers from that wrong result.
"""

from __future__ import annotations

import argparse
import hashlib
import json
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from PIL import Image

IMAGE = "images/4.png"
PLANTED_OP = 2  # a 3x3 convolution with stride 1, SAME padding and RELU

Tensors = dict[int, np.ndarray]


def run_xnnpack(model_bytes: bytes, given: Tensors) -> Tensors:
    """Every layer's output. Layers whose output is given are left out of the run."""
    model = schema.ModelT.InitFromPackedBuf(model_bytes, 0)
    graph = model.subgraphs[0]
    graph.operators = [op for op in graph.operators if op.outputs[0] not in given]
    # A delegate hands back only the graph's outputs.
    graph.inputs, graph.outputs = (
        list(given),
        [int(op.outputs[0]) for op in graph.operators],
    )
    model.signatureDefs = None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")

    interpreter = litert.Interpreter(model_content=bytes(builder.Output()), num_threads=1)
    interpreter.allocate_tensors()
    for index, values in given.items():
        interpreter.set_tensor(index, values)
    interpreter.invoke()
    delegates = [op for op in interpreter._get_ops_details() if op["op_name"] == "DELEGATE"]
    if {int(index) for op in delegates for index in op["outputs"]} != set(graph.outputs[:-1]):
        raise RuntimeError("XNNPACK should take every layer but the int8 SOFTMAX at the end")
    return given | {index: interpreter.get_tensor(index) for index in graph.outputs}


def convolve(model: schema.ModelT, tensors: Tensors, pads_with_zero_point: bool) -> np.ndarray:
    """The planted layer in XNNPACK's arithmetic: an exact sum, scaled in float32."""
    graph = model.subgraphs[0]
    op = graph.operators[PLANTED_OP]
    x, w, b, y = (graph.tensors[index] for index in (*op.inputs, *op.outputs))
    weights = model.buffers[w.buffer].data.view(np.int8).reshape(w.shape)
    x_zero, y_zero = x.quantization.zeroPoint[0], y.quantization.zeroPoint[0]

    image = tensors[op.inputs[0]][0].astype(np.int64)
    padding = x_zero if pads_with_zero_point else 0
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)], constant_values=padding)
    windows = np.lib.stride_tricks.sliding_window_view(padded - x_zero, (3, 3), axis=(0, 1))
    sums = np.einsum("hwcij,oijc->hwo", windows, weights)
    sums += model.buffers[b.buffer].data.view("<i4")
    multipliers = x.quantization.scale * w.quantization.scale / y.quantization.scale
    codes = np.rint(sums.astype(np.float32) * multipliers) + y_zero
    return np.asarray(codes.clip(y_zero, 127), np.int8)[None]


def write_dump(folder: Path, model_bytes: bytes, tensors: Tensors, note: str) -> None:
    graph = schema.ModelT.InitFromPackedBuf(model_bytes, 0).subgraphs[0]
    folder.mkdir(parents=True, exist_ok=True)
    entries = []
    for index, values in sorted(tensors.items()):
        name, file = graph.tensors[index].name.decode(), f"t{index}.npy"
        np.save(folder / file, values)
        entries.append({"index": index, "name": name, "file": file})
    digest = hashlib.sha256(model_bytes).hexdigest()
    manifest = {"format": 1, "note": note, "model_sha256": digest, "tensors": entries}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what train_digits.py wrote, such as testdata")
    folder = parser.parse_args().folder

    model_bytes = (folder / "digits_int8.tflite").read_bytes()
    model = schema.ModelT.InitFromPackedBuf(model_bytes, 0)
    graph = model.subgraphs[0]
    pixels = np.asarray(Image.open(folder / IMAGE), np.int16)
    inputs = {int(graph.inputs[0]): (pixels - 128).astype(np.int8)[None, ..., None]}
    healthy = run_xnnpack(model_bytes, inputs)

    planted_index = int(graph.operators[PLANTED_OP].outputs[0])
    if not np.array_equal(convolve(model, healthy, True), healthy[planted_index]):
        raise RuntimeError("without its bug, the planted layer should equal XNNPACK's")
    planted = run_xnnpack(model_bytes, inputs | {planted_index: convolve(model, healthy, False)})

    source = f"LiteRT 2.4.1 with XNNPACK, on {IMAGE}"
    bug = f"a bug planted on purpose: op {PLANTED_OP} pads with stored 0, not with the zero point"
    write_dump(folder / "dumps/xnnpack", model_bytes, healthy, source)
    write_dump(folder / "dumps/planted", model_bytes, planted, f"{source}, with {bug}")
    for name, tensors in (("xnnpack", healthy), ("planted", planted)):
        print(f"{name}: scores {tensors[graph.outputs[0]].ravel().tolist()}")


if __name__ == "__main__":
    main()
