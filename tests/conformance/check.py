"""Holds `nnref check` against published models, LiteRT and, if it is given, Vela.

Needs the shared tools on PYTHONPATH.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from litert_layers import OP_NAMES, Model, make_inputs, schema
from tflite_build import invoke, pack

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("nnref")
parser.add_argument("shared", type=Path)
parser.add_argument("work", type=Path)
parser.add_argument("--quick", action="store_true")
parser.add_argument("--vela")
ARGS = parser.parse_args()
MODELS = ARGS.shared / "models"


def check(path, *flags):
    done = subprocess.run(
        [ARGS.nnref, "check", path, "--json", *flags], stdout=subprocess.PIPE, check=False
    )
    assert done.returncode in (0, 1), f"check {path} exits with {done.returncode}"
    return json.loads(done.stdout)


def ops_found(report, rule):
    return [finding["op"] for finding in report["findings"] if finding["rule"] == rule]


def published_models_have_no_error():
    paths = sorted(MODELS.glob("*.tflite"))
    assert paths
    for path in paths:
        errors = [finding for finding in check(path)["findings"] if finding["severity"] == "error"]
        assert not errors, f"{path}: {errors}"
    print(f"{len(paths)} published models: no error")


def operands(model, op):
    graph = model.subgraphs[0]
    return [graph.tensors[index] for index in graph.operators[op].inputs]


def wrong_bias_scale(model, op):
    """TFLite runs this: it refuses only a gap of 2% of an output step."""
    bias = operands(model, op)[2].quantization
    bias.scale = np.float32(1.02) * bias.scale


def zero_scale(model, op):
    for tensor in operands(model, op)[1:]:
        data = model.buffers[tensor.buffer].data.copy()
        data.reshape(tensor.shape[0], -1)[3] = 0
        model.buffers[tensor.buffer].data = data
        tensor.quantization.scale = np.where(
            np.arange(tensor.shape[0]) == 3, 0, tensor.quantization.scale
        )


def no_bias(model, op):
    operator = model.subgraphs[0].operators[op]
    operator.inputs = [*operator.inputs[:2], -1]


def planted(name, plant, op):
    model = schema.ModelT.InitFromPackedBuf((MODELS / f"{name}.tflite").read_bytes(), 0)
    plant(model, op)
    path = ARGS.work / f"{name}_{plant.__name__}.tflite"
    path.write_bytes(pack(model))
    return path


def expect_repair(path, rule, op=None, moves=False):
    """LiteRT runs the repaired model, and its outputs move just as nnref says."""
    fixed, feeds, flags = (
        ARGS.work / "fixed.tflite",
        list(make_inputs(Model(path), seed=0).values()),
        [],
    )
    for k, values in enumerate(feeds):
        np.save(ARGS.work / f"in{k}.npy", values)
        flags += ["-i", ARGS.work / f"in{k}.npy"]
    report = check(path, "--target", "nnapi", "--fix", "-o", fixed, *flags)
    found = ops_found(report, rule)
    assert found and op in (None, *found), f"{path}: {rule} is at {found}"
    assert not ops_found(check(fixed, "--target", "nnapi"), rule), f"{path}: {rule} remains"

    assert len(report["fix"]["outputs"]) == len(Model(path).outputs), report["fix"]
    for said, before, after in zip(
        report["fix"]["outputs"], invoke(path, feeds), invoke(fixed, feeds), strict=True
    ):
        moved = np.abs(after.astype(np.float64) - before)
        assert (said["changed"], said["max"]) == (np.count_nonzero(moved), moved.max()), (
            f"{path}: {said}"
        )
        assert moves or not moved.any(), f"{path}: the outputs moved"
    compiled = CompiledModel.from_file(str(fixed))
    compiled.run_by_index(0, compiled.create_input_buffers(0), compiled.create_output_buffers(0))
    largest = max(output["max"] for output in report["fix"]["outputs"])
    print(f"{path.stem}: {rule} repaired ({len(found)}); outputs move {largest:g}, as in LiteRT")


def repaired_models_run():
    expect_repair(planted("resnet8_int8", wrong_bias_scale, 4), "bias-scale", 4, moves=True)
    expect_repair(planted("resnet8_int8", zero_scale, 1), "zero-scale", 1)
    expect_repair(planted("resnet8_int8", no_bias, 14), "fc-no-bias", 14)
    expect_repair(planted("resnet8_f32", no_bias, 14), "fc-no-bias", 14)
    expect_repair(MODELS / "blazeface_int8.tflite", "pad-channels")
    expect_repair(
        ARGS.shared / "faults/models/patchwork_int8.tflite", "mean-requantize", 19, moves=True
    )
    if not ARGS.quick:
        expect_repair(
            planted("mobilenet_v2_uint8", wrong_bias_scale, 2), "bias-scale", 2, moves=True
        )
        expect_repair(MODELS / "mobilenet_v2_int8.tflite", "mean-requantize", moves=True)
        expect_repair(MODELS / "facemesh_f16.tflite", "pad-channels")


def the_htp_faults_are_foreseen():
    """Qualcomm's emulation loses the ReLU6 of this model's op 9, and computes ResNet-8 soundly."""
    patchwork = check(ARGS.shared / "faults/models/patchwork_int8.tflite", "--target", "qualcomm")
    assert ops_found(patchwork, "htp-lost-relu") == [9]
    resnet = check(MODELS / "resnet8_int8.tflite", "--target", "qualcomm")
    assert all(finding["severity"] == "note" for finding in resnet["findings"])
    assert ops_found(
        check(MODELS / "mobilenet_v2_uint8.tflite", "--target", "qualcomm"), "htp-wide-weights"
    )
    print("the two HTP faults are foreseen")


def left_by_vela(path, accelerator):
    subprocess.run(
        [ARGS.vela, path, "--accelerator-config", accelerator, "--output-dir", ARGS.work],
        check=True,
        capture_output=True,
    )
    model = schema.ModelT.InitFromPackedBuf(
        (ARGS.work / f"{path.stem}_vela.tflite").read_bytes(), 0
    )
    graph, left = model.subgraphs[0], Counter()
    for op in graph.operators:
        code = model.operatorCodes[op.opcodeIndex]
        name = (code.customCode or b"").decode() or OP_NAMES[
            max(code.builtinCode, code.deprecatedBuiltinCode)
        ]
        at_edge = {
            "QUANTIZE": op.inputs[0] in graph.inputs,
            "DEQUANTIZE": op.outputs[0] in graph.outputs,
        }
        left[name] += name != "ethos-u" and not at_edge.get(name)
    return +left


def partitions_match_vela():
    paths = sorted(MODELS.glob("*int*.tflite"))
    for path in paths:
        for target, accelerator in (("ethos-u", "ethos-u55-128"), ("ethos-u85", "ethos-u85-256")):
            ours = Counter(
                layer["type"] for layer in check(path, "--target", target)["partition"]["cpu"]
            )
            theirs = left_by_vela(path, accelerator)
            assert ours == theirs, (
                f"{path} on {target}: nnref leaves {ours} to the CPU, and Vela {theirs}"
            )
    print(f"{len(paths)} quantized models: Vela leaves the same operators to the CPU")


published_models_have_no_error()
repaired_models_run()
the_htp_faults_are_foreseen()
if ARGS.vela:
    partitions_match_vela()
else:
    print("the partitions against Vela's: skipped, since there is no Vela")
