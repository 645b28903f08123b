"""Has LiteRT run the models that `nnref expose` and `nnref extract` make of one published model.

With the reference kernels every output must equal the original's tensor bit for bit. CompiledModel
runs XNNPACK, so it must equal the Interpreter with XNNPACK, output by output. It refuses any file
with a state tensor, the original included. Needs the shared tools on PYTHONPATH.
"""

import functools
import json
import subprocess
import sys
from pathlib import Path

import litert_layers
import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from litert_layers import Model, make_inputs, schema
from tflite_build import invoke

NNREF, ORIGINAL, WORK = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
MODEL = Model(ORIGINAL)
INPUTS = make_inputs(MODEL, seed=0)
TRUTH = litert_layers.run(MODEL, INPUTS, "reference")[0]
INPUT_FLAGS = [argument for index in INPUTS for argument in ("-i", WORK / f"t{index}.npy")]


def nnref(*arguments):
    subprocess.run([NNREF, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


@functools.cache
def compiles(path):
    try:
        CompiledModel.from_file(str(path))
    except RuntimeError:
        return False
    return True


def compiled_outputs(path, feeds, like):
    model = CompiledModel.from_file(str(path))
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    assert (len(inputs), len(outputs)) == (len(feeds), len(like)), (
        f"{path}: CompiledModel sees other ports"
    )
    for buffer, values in zip(inputs, feeds, strict=True):
        # As bytes, since the Python binding lacks some types.
        buffer.write(values.ravel().view(np.int8))
    model.run_by_index(0, inputs, outputs)
    return [
        buffer.read(t.nbytes, np.int8).view(t.dtype).reshape(t.shape)
        for buffer, t in zip(outputs, like, strict=True)
    ]


def expect_litert_runs(path, feeds, indices):
    """`indices` are the original's tensors that the outputs stand for."""
    outputs = invoke(path, feeds)
    assert len(outputs) == len(indices), f"{path} has {len(outputs)} outputs"
    for index, got in zip(indices, outputs, strict=True):
        np.testing.assert_array_equal(got, TRUTH[index], err_msg=f"{path}, tensor {index}")
    if any(tensor.isVariable for tensor in Model(path).tensors):
        assert not compiles(ORIGINAL), (
            "CompiledModel takes state tensors now, so run these files too"
        )
        return
    fast = invoke(path, feeds, "xnnpack")
    for index, wanted, compiled in zip(
        indices, fast, compiled_outputs(path, feeds, fast), strict=True
    ):
        np.testing.assert_array_equal(
            compiled, wanted, err_msg=f"{path}, tensor {index}, CompiledModel"
        )


def expose(*flags):
    path = WORK / "exposed.tflite"
    nnref("expose", ORIGINAL, "-o", path, *flags)
    indices = [
        output["index"] for output in json.loads((WORK / "exposed.map.json").read_text())["outputs"]
    ]
    expect_litert_runs(path, list(INPUTS.values()), indices)
    return indices


def expect_diff_reads(indices):
    """The outputs, saved as an app would save them, pass against the original."""
    folder = WORK / "outputs"
    folder.mkdir()
    for position, index in enumerate(indices):
        TRUTH[index].tofile(folder / f"out{position}.bin")
    nnref("diff", ORIGINAL, folder, "--map", WORK / "exposed.map.json", *INPUT_FLAGS)


def weights_of(ops):
    """The bytes of every constant that these ops of the original read."""
    buffers = schema.ModelT.InitFromPackedBuf(MODEL.data, 0).buffers
    found = (
        buffers[MODEL.tensors[i].buffer].data for op in ops for i in MODEL.ops[op].inputs if i >= 0
    )
    return {bytes(data) for data in found if data is not None}


def expect_only_own_weights(path, ops):
    own, data = weights_of(ops), path.read_bytes()
    assert all(weights in data for weights in own), f"{path} lacks weights"
    for weights in weights_of(range(len(MODEL.ops))) - own:
        # Short or uniform ones, such as a shape or zeros, can be there by chance.
        telling = len(weights) >= 32 and len(set(weights)) > 8
        assert not telling or weights[:64] not in data, f"{path} holds another layer's weights"


def extract(first, last):
    folder = WORK / "extracted"
    nnref("extract", ORIGINAL, "--ops", f"{first}-{last}", "-o", folder, *INPUT_FLAGS)
    listing = json.loads((folder / "extract.json").read_text())
    path = folder / listing["model"]
    expect_litert_runs(
        path,
        [TRUTH[port["index"]] for port in listing["inputs"]],
        [port["index"] for port in listing["outputs"]],
    )
    expect_only_own_weights(path, [op["op"] for op in listing["ops"]])

    outputs = invoke(path, [np.load(folder / port["file"]) for port in listing["inputs"]])
    for port, got in zip(listing["outputs"], outputs, strict=True):
        expected = np.load(folder / port["file"])
        bound = (
            litert_layers.HYBRID_BOUND
            if port["index"] in MODEL.hybrid
            else litert_layers.FLOAT_BOUND
        )
        slack = bound * np.abs(expected).max() if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(
            got, expected, rtol=0, atol=slack, err_msg=f"{path}, {port['file']}"
        )


def main():
    WORK.mkdir()
    for index, values in INPUTS.items():
        np.save(WORK / f"t{index}.npy", values)
    live = {index: op for index, (op, _) in MODEL.producer.items() if index in MODEL.live}
    ops = sorted(set(live.values()))
    middle = ops[len(ops) // 2]

    everything = expose()
    assert set(everything) == set(live) and everything[: len(MODEL.outputs)] == MODEL.outputs
    expect_diff_reads(everything)
    assert len(expose("--ops", middle)) == len(MODEL.outputs) + 1
    assert expose("--until", middle) == list(MODEL.ops[middle].outputs)
    one_of_each = {
        MODEL.producer[index][1]: op
        for index, op in sorted(live.items(), key=lambda item: -item[1])
    }
    ranges = [(op, op) for op in one_of_each.values()] + [(ops[1], middle), (ops[0], ops[-1])]
    for first, last in ranges:
        extract(first, last)
    print(f"{ORIGINAL.stem}: 3 exposed models and {len(ranges)} extracted ones run")


main()
