"""A model with two inputs and a free batch axis: y = relu(a - b)."""

import subprocess
import sys

import nnref
import numpy as np
import onnx
import pytest
from conftest import load_dump
from nnref.capture import cuts, ports
from onnx import helper

A = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
B = np.full((2, 3), 2.5, np.float32)


@pytest.fixture
def model(tmp_path):
    a, b, y = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, ["N", 3]) for n in "aby")
    nodes = [helper.make_node("Sub", ["a", "b"], ["a/b"]), helper.make_node("Relu", ["a/b"], ["y"])]
    graph = helper.make_graph(nodes, "graph", [a, b], [y])
    opsets, path = [helper.make_opsetid("", 17)], tmp_path / "model.onnx"
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    return path


def test_the_batch_follows_the_inputs(model):
    loaded = nnref.Model(model)
    for rows in (2, 1, 2):
        (y,) = loaded.run({"b": B[:rows], "a": A[:rows]})
        np.testing.assert_array_equal(y, np.maximum(A - B, 0)[:rows])
    np.testing.assert_array_equal(loaded.read("a/b"), A - B)


def test_external_weights_may_change_once_they_are_loaded(tmp_path):
    a, y = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [2, 3]) for n in "ay")
    weights = [onnx.numpy_helper.from_array(B, "b")]
    graph = helper.make_graph([helper.make_node("Sub", ["a", "b"], ["y"])], "g", [a], [y], weights)
    made = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    path = tmp_path / "m.onnx"
    onnx.save(made, path, save_as_external_data=True, location="m.data", size_threshold=0)
    loaded = nnref.Model(path)
    for file in (path, tmp_path / "m.data"):
        file.write_bytes(b"")
    np.testing.assert_array_equal(loaded.run(A)[0], A - B)


def test_onnx_runtime_is_captured_by_name(model, tmp_path):
    np.save(tmp_path / "a.npy", A)
    np.save(tmp_path / "b.npy", B)
    command = [sys.executable, "-m", "nnref.capture", model, "--backend=onnxruntime"]
    command += ["-i", f"b={tmp_path / 'b.npy'}", "-i", tmp_path / "a.npy", "-o", tmp_path / "dump"]
    subprocess.run(command, check=True)
    np.testing.assert_array_equal(load_dump(tmp_path / "dump", "name")["a/b"], A - B)
    nnref.assert_sound(model, tmp_path / "dump")

    own_input = [*command[:-4], "-i", tmp_path / "dump" / "t0.npy", *command[-2:]]
    done = subprocess.run(own_input, capture_output=True, text=True)
    assert done.returncode == 2 and "which this command reads" in done.stderr
    subprocess.run(command, check=True)

    done = subprocess.run([*command, "--provider=VitisAI"], capture_output=True, text=True)
    assert done.returncode == 2 and 'no provider "VitisAI"' in done.stderr
    # This provider is in every build, and takes no ordinary node.
    done = subprocess.run([*command, "--provider=Azure"], capture_output=True, text=True)
    assert "left layers to the CPU: Sub" in done.stderr


def test_arithmetic_on_shapes_is_not_exposed(model, tmp_path):
    edited = onnx.load(model)
    edited.graph.node[1].input[0] = "shaped"
    edited.graph.node.insert(1, helper.make_node("Reshape", ["a/b", "same"], ["shaped"]))
    edited.graph.node.insert(1, helper.make_node("Abs", ["shape"], ["same"]))
    edited.graph.node.insert(1, helper.make_node("Shape", ["a"], ["shape"]))
    onnx.save(edited, model)
    cut = cuts.expose(ports.read_model(model), tmp_path / "exposed.onnx")
    assert [tensor.name for tensor in cut.tensors] == ["y", "a/b", "shaped"]
