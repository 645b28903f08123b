"""Holds `check --target qualcomm` against what ONNX Runtime's QNN provider takes for the HTP.

    qnn_partitions.py NNREF WORK [MODEL...]

It makes a model of each operator in float32 and in 8-bit and 16-bit QDQ form, and asks both whether
all of it is on the NPU. For each MODEL it compares the types of the operators left to the CPU.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import onnxruntime_qnn as qnn
from onnx import helper, numpy_helper

NNREF, WORK = sys.argv[1], Path(sys.argv[2])
PROVIDER = "QNNExecutionProvider"
FORMS = {
    "float32": None,
    "int8": np.int8,
    "uint8": np.uint8,
    "int16": np.int16,
    "uint16": np.uint16,
}
IMAGE = [1, 4, 8, 8]


def ints(*values):
    return np.array(values, np.int64)


def reals(*shape):
    return np.random.default_rng(1).uniform(0.1, 1, shape).astype(np.float32)


def plain(*values):
    """Floats that no quantizer touches."""
    return (np.array(values, np.float32).squeeze(),)


def case(op, *inputs, outputs=1, **attributes):
    """An input is a shape, for a graph input; or a constant. The name may go on after a space."""
    return op, inputs or (IMAGE,), outputs, attributes


UNARY = (
    "Abs Acos Asin Atan Ceil Celu Cos Cosh Elu Erf Exp Flatten Floor Gelu GlobalAveragePool "
    "GlobalMaxPool HardSigmoid HardSwish Hardmax IsInf IsNaN LeakyRelu Log LogSoftmax "
    "LpNormalization Mish Neg NonZero Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh "
    "Softmax Softplus Softsign Sqrt Tan Tanh ThresholdedRelu Transpose Trilu ArgMax ArgMin "
    "MeanVarianceNormalization GlobalLpPool"
)
BINARY = "Add Div Equal Greater GreaterOrEqual Less LessOrEqual MatMul Max Mean Min Mul Pow Sub Sum"
REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"
MASK = np.arange(8) % 2 == 0
CASES = [
    *(case(op) for op in UNARY.split()),
    *(case(op, IMAGE, IMAGE) for op in BINARY.split()),
    *(case(f"Reduce{op}", IMAGE, ints(2)) for op in REDUCTIONS.split()),
    *(case(op, kernel_shape=[2, 2]) for op in ("AveragePool", "LpPool", "MaxPool")),
    case("BatchNormalization", IMAGE, reals(4), reals(4), plain(0, 0, 0, 0), plain(1, 1, 1, 1)),
    case("Clip", IMAGE, plain(0.2), plain(0.7)),
    case("Concat", IMAGE, IMAGE, axis=1),
    case("Conv", IMAGE, reals(4, 4, 3, 3)),
    case("Conv of one axis", [1, 4, 8], reals(4, 4, 3)),
    case("Conv of three axes", [1, 4, 4, 4, 4], reals(4, 4, 3, 3, 3)),
    case("ConvTranspose", IMAGE, reals(4, 4, 3, 3)),
    case("CumSum", IMAGE, np.array(3)),
    case("DepthToSpace", blocksize=2),
    case("Einsum", IMAGE, IMAGE, equation="bhij,bhjk->bhik"),
    case("Expand", [1, 4, 1, 8], ints(*IMAGE)),
    case("Gather", IMAGE, ints(0, 2), axis=1),
    case("GatherElements", [2, 4], np.zeros((2, 2), np.int64), axis=1),
    case("GatherND", [2, 4], ints([0], [1])),
    case("Gemm", [2, 4], reals(3, 4), transB=1),
    case("GridSample", IMAGE, [1, 3, 3, 2]),
    case("GroupNormalization", IMAGE, reals(4), reals(4), num_groups=2),
    case("InstanceNormalization", IMAGE, reals(4), reals(4)),
    case("LayerNormalization", [1, 4, 8], reals(8)),
    case("LRN", size=3),
    case("Mod", IMAGE, IMAGE, fmod=1),
    case("Pad", IMAGE, ints(0, 0, 1, 1, 0, 0, 1, 1)),
    case("PRelu", IMAGE, reals(4, 1, 1)),
    case("Reshape", IMAGE, ints(4, 64)),
    case("Resize", IMAGE, None, plain(1, 1, 2, 2), mode="linear"),
    case("ScatterElements", [2, 4], np.zeros((1, 4), np.int64), [1, 4]),
    case("ScatterND", [2, 4], ints([1]), [1, 4]),
    case("Slice", IMAGE, ints(1), ints(3), ints(1)),
    case("SpaceToDepth", blocksize=2),
    case("Split", outputs=2, axis=1, num_outputs=2),
    case("Squeeze", IMAGE, ints(0)),
    case("Tile", IMAGE, ints(1, 2, 1, 1)),
    case("TopK", IMAGE, ints(2), outputs=2),
    case("Unsqueeze", IMAGE, ints(0)),
    case("Where", MASK, IMAGE, IMAGE),
    *(case(f"Add of rank {rank}", [2] * rank, [2] * rank) for rank in (5, 6)),
    *(case(f"Transpose of rank {rank}", [2] * rank) for rank in (5, 6)),
    case("Reshape of rank 6", IMAGE, ints(1, 4, 2, 4, 2, 4)),
]


def build(name, operands, output_count, attributes, codes):
    nodes, constants, inputs = [], [], []

    def constant(array):
        constants.append(numpy_helper.from_array(array, f"c{len(constants)}"))
        return constants[-1].name

    def node(op, *names):
        nodes.append(helper.make_node(op, names, [f"t{len(nodes)}"]))
        return nodes[-1].output[0]

    def rounded(tensor):
        steps = constant(np.float32(1 / (np.iinfo(codes).max + 1))), constant(codes(0))
        return node("DequantizeLinear", node("QuantizeLinear", tensor, *steps), *steps)

    def operand(given):
        if isinstance(given, list):
            inputs.append(helper.make_tensor_value_info(f"x{len(inputs)}", 1, given))
            return rounded(inputs[-1].name) if codes else inputs[-1].name
        if given is None or isinstance(given, tuple):
            return constant(given[0]) if given else ""
        if not codes or given.dtype != np.float32:
            return constant(given)
        kind = np.int8 if np.iinfo(codes).min else np.uint8
        steps = constant(np.float32(1 / 127)), constant(kind(0))
        return node("DequantizeLinear", constant((127 * given).astype(kind)), *steps)

    def model(outputs):
        ports = [helper.make_empty_tensor_value_info(output) for output in outputs]
        graph = helper.make_graph(nodes, "case", inputs, ports, constants)
        made = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        return onnx.shape_inference.infer_shapes(made)

    results = [f"y{k}" for k in range(output_count)]
    names = [operand(given) for given in operands]
    nodes.append(helper.make_node(name.split()[0], names, results, **attributes))
    kinds = {port.name: port.type.tensor_type.elem_type for port in model(results).graph.output}
    return model([rounded(y) if codes and kinds[y] in (0, 1) else y for y in results])


def left_by_provider(path):
    settings = ort.SessionOptions()
    settings.log_severity_level, settings.intra_op_num_threads = 4, 1
    settings.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options = {"backend_path": qnn.get_qnn_htp_path(), "soc_model": "57"}  # SM8650
    options["offload_graph_io_quantization"] = "0"
    devices = [device for device in ort.get_ep_devices() if device.ep_name == PROVIDER]
    settings.add_provider_for_devices(devices, options)
    session = ort.InferenceSession(path, settings, enable_fallback=False)
    parts = [p for p in session.get_provider_graph_assignment_info() if p.ep_name != PROVIDER]
    left = {node.op_type for part in parts for node in part.get_nodes()}
    return left - {"QuantizeLinear", "DequantizeLinear"}


def left_by_nnref(path):
    done = subprocess.run(
        [NNREF, "check", path, "--target", "qualcomm", "--json"], capture_output=True
    )
    left = {layer["type"] for layer in json.loads(done.stdout)["partition"]["cpu"]}
    return left - {"QuantizeLinear", "DequantizeLinear"}


def main():
    ort.register_execution_provider_library(PROVIDER, qnn.get_library_path())
    wrong, asked, failed = [], 0, []
    for name, *rest in CASES:
        for form, codes in FORMS.items():
            path = WORK / f"{name} {form}.onnx"
            onnx.save(build(name, *rest, codes), path)
            try:
                is_left = bool(left_by_provider(path))
            except (
                Exception
            ):  # The provider asked for the node in its own layout, and then refused it.
                failed.append(path.stem)
                is_left = True
            asked += 1
            if is_left != bool(left_by_nnref(path)):
                wrong.append(f"{path.stem}: the provider {'leaves' if is_left else 'takes'} it")
    for path in sys.argv[3:]:
        found, predicted = left_by_provider(path), left_by_nnref(path)
        print(f"{path}: on the CPU {sorted(found)}, predicted {sorted(predicted)}")
        wrong += [path] * (found != predicted)
    print(*wrong, f"no session starts for: {', '.join(failed)}", sep="\n")
    print(
        f"{asked} models of one operator and {len(sys.argv) - 3} others; {len(wrong)} mispredicted"
    )
    print(f"ONNX Runtime {ort.__version__}, QNN {qnn.build_and_package_info.qnn_version}")
    sys.exit(bool(wrong))


main()
