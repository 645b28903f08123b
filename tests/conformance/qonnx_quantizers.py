"""Quant, BipolarQuant and Trunc against QONNX's own functions, bit for bit.

qonnx_quantizers.py NNREF
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from hls4ml_designs import tensors_of
from onnx import helper, numpy_helper
from qonnx.custom_op.general.bipolar_quant import binary_quant
from qonnx.custom_op.general.intquant import int_quant
from qonnx.custom_op.general.trunc import trunc_v1, trunc_v2

DOMAIN = "qonnx.custom_op.general"
MODES = ("ROUND", "half_even", "FLOOR", "CEIL", "UP", "DOWN", "HALF_UP", "HALF_DOWN")
rng = np.random.default_rng(1)
x = np.float32([rng.normal(0, 3, (3, 64)), rng.integers(-80, 80, (3, 64)) / 16])


def cases():
    """The operator, its operands after x, its attributes, and QONNX's result."""
    scales = [np.float32(0.25), np.float32([[0.3], [0.125], [0.071]])]
    for scale in scales:
        yield "BipolarQuant", [scale], {}, binary_quant(x, scale)
    flags = (0, 1)
    for scale, zero, mode, signed, narrow in itertools.product(scales, (0, 3), MODES, flags, flags):
        given = {"rounding_mode": mode, "signed": signed, "narrow": narrow}
        zero, one, three, four, eight = np.float32([zero, 1, 3, 4, 8])
        for bits in (one, four):
            yield (
                "Quant",
                [scale, zero, bits],
                given,
                int_quant(x, scale, zero, bits, signed, narrow, mode),
            )
        yield (
            "Trunc",
            [scale, zero, eight, four],
            {"rounding_mode": mode},
            trunc_v1(x, scale, zero, eight, four, mode),
        )
        coarse = scale * four
        result = trunc_v2(x, scale, zero, eight, narrow, signed, coarse, three, mode)
        yield "Trunc", [scale, zero, eight, coarse, three], given, result


def main(nnref):
    nodes, constants, expected = [], [], {}
    for n, (op, operands, attributes, result) in enumerate(cases()):
        names = [f"c{n}_{k}" for k in range(len(operands))]
        constants += map(numpy_helper.from_array, map(np.asarray, operands), names)
        nodes.append(helper.make_node(op, ["x", *names], [f"y{n}"], domain=DOMAIN, **attributes))
        expected[f"y{n}"] = result
    ports = [helper.make_tensor_value_info(name, 1, x.shape) for name in ("x", *expected)]
    graph = helper.make_graph(nodes, "quantizers", ports[:1], ports[1:], constants)
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid(DOMAIN, 2)]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        onnx.save(helper.make_model(graph, opset_imports=opsets), work / "m.onnx")
        np.save(work / "x.npy", x)
        command = [nnref, "run", work / "m.onnx", "-i", work / "x.npy", "--dump", work / "dump"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        got = tensors_of(work / "dump")
    wrong = [node for node in nodes if (got[node.output[0]] != expected[node.output[0]]).any()]
    for node in wrong[:5]:
        print("FAIL", onnx.printer.to_text(node))
    print(f"{len(nodes) - len(wrong)} of {len(nodes)} quantizers give QONNX's bits")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
