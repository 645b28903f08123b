import threading

import nnref
import numpy as np
import pytest


def test_a_function_is_a_runner(int8, sound, tmp_path):
    def device(path, inputs):
        model = nnref.Model(path)
        if any(layer.type == "MAX_POOL_2D" for layer in model.layers):
            raise RuntimeError("no pools today")
        return model.run(*inputs)

    report = nnref.hunt(int8, device, inputs=sound[0], output=tmp_path / "ticket")
    assert (report.verdict, report.ops, report.faults[0].cause) == ("fail", (5,), "refusal")
    assert "no pools today" in report.faults[0].evidence
    assert [layer.type for layer in nnref.Model(report.model).layers] == ["MAX_POOL_2D"]


def test_a_function_that_hangs_is_left_behind(int8, sound, tmp_path):
    release = threading.Event()
    with pytest.raises(nnref.Error, match="--timeout of 0.2 s"):
        nnref.hunt(int8, lambda *_: release.wait(), inputs=sound[0], output=tmp_path, timeout=0.2)
    release.set()


def test_a_wrong_size_is_named(int8, sound, tmp_path):
    with pytest.raises(nnref.Error, match="out0.npy"):
        nnref.hunt(int8, lambda *_: np.zeros(3, np.int8), inputs=sound[0], output=tmp_path)


def test_probe_finds_litert_s_rules(int8, tmp_path):
    from ai_edge_litert.interpreter import Interpreter

    def xnnpack(path, inputs):
        interpreter = Interpreter(str(path))
        interpreter.allocate_tensors()
        for port, values in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(port["index"], values)
        interpreter.invoke()
        return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]

    report = nnref.probe(int8, xnnpack, output=tmp_path)
    assert report["families"][0]["arithmetic"] == "rule float32"
    assert report.bit_for_bit and report.profile.is_file()
