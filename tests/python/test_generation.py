"""A decoder whose logits are the sum of its tokens' rows in a table. The cache holds those rows."""

import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from nnref import _native
from onnx import helper, numpy_helper

TABLE = np.random.default_rng(1).standard_normal((40, 40)).astype(np.float32)


@pytest.fixture
def model(tmp_path):
    port, real = helper.make_tensor_value_info, onnx.TensorProto.FLOAT
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
            helper.make_node("Concat", ["past.0", "rows"], ["present.0"], axis=1),
            helper.make_node("ReduceSum", ["present.0", "axes"], ["sums"]),
            helper.make_node("Neg", ["sums"], ["logits"]),
        ],
        "graph",
        [port("input_ids", onnx.TensorProto.INT64, [1, "new"]), port("past.0", real, [1, "p", 40])],
        [port("logits", real, [1, 1, 40]), port("present.0", real, [1, "all", 40])],
        [numpy_helper.from_array(TABLE, "table"), numpy_helper.from_array(np.int64([1]), "axes")],
    )
    made = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    (tmp_path / "model").mkdir()
    onnx.save(made, tmp_path / "model/m.onnx", save_as_external_data=True, location="m.data")
    return tmp_path / "model/m.onnx"


def capture(model, *flags):
    command = [sys.executable, "-m", "nnref.capture", model, "--backend", "onnxruntime", *flags]
    return subprocess.run(
        [*command, "-o", model.parents[1] / "steps"], capture_output=True, text=True
    )


def diff(model, *flags):
    return json.loads(
        _native.call("diff", ["--json", *flags], model, model.parents[1] / "steps")[0]
    )


def test_a_generation_is_greedy_and_passes(model):
    tokens = [3, 17]
    for _ in range(11):
        tokens.append(int((-TABLE[tokens].sum(0)).argmax()))
    done = capture(model, "--tokens", "[3, 17]", "--steps", "11")
    assert f"Generated {','.join(map(str, tokens[2:]))}\n" in done.stdout, done.stderr
    report = diff(model)
    assert report["verdict"] == "pass"
    assert [(d["step"], d["token"]) for d in report["dumps"]] == list(enumerate(tokens[2:]))
    assert sorted(os.listdir(model.parent)) == ["m.data", "m.onnx"]


def test_some_steps_and_layers_replace_an_earlier_capture(model):
    assert capture(model, "--tokens", "5", "--steps", "2").returncode == 0
    assert capture(model, "--tokens", "5", "--keep-steps", "0,4-5", "--ops", "1").returncode == 0
    steps = model.parents[1] / "steps"
    assert sorted(os.listdir(steps)) == ["0", "4", "5"]
    tensors = json.loads((steps / "4/manifest.json").read_text())["tensors"]
    assert {tensor["name"] for tensor in tensors} == {"past.0", "rows", "present.0"}
    report = diff(model, "--ops=1")
    assert report["verdict"] == "incomplete"
    assert "steps 1 to 3 are missing" in report["summary"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tokens", "3,x"], 'not "x"'),
        (["--tokens", "3", "--keep-steps", "8"], "past the last one, 7"),
        (["--tokens", "99"], "onnxruntime failed"),
        (["--steps", "3"], "go with --tokens or --prompt"),
    ],
)
def test_a_wrong_request_writes_nothing(model, flags, message):
    done = capture(model, *flags)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert os.listdir(model.parents[1]) == ["model"]
