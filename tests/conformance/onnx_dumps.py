"""Runs nnref's commands on .onnx models, and ONNX Runtime on what they write.

onnx_dumps.py NNREF WORK MODEL...
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort

NNREF = sys.argv[1]


def nnref(*arguments):
    done = subprocess.run(
        [NNREF, *map(str, arguments), "--json"], capture_output=True, text=True, timeout=300
    )
    assert done.returncode in (0, 1), f"{arguments}: {done.stderr}"
    return json.loads(done.stdout)


def session_for(model):
    options = ort.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", "1")
    return ort.InferenceSession(str(model), options)


def run(model, feeds):
    """Every output by name, in order."""
    session = session_for(model)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def input_for(model):
    port = nnref("info", model)["inputs"][0]
    folder = model.parent
    if (folder / "input.npy").exists():
        return port["name"], np.load(folder / "input.npy")
    if (folder / "test_data_set_0").exists():
        tensor = onnx.load_tensor(str(folder / "test_data_set_0/input_0.pb"))
        return port["name"], onnx.numpy_helper.to_array(tensor)
    return port["name"], np.random.default_rng(1).uniform(-110, 140, port["shape"]).astype("f4")


def exposed_dump(model, feeds, folder, *flags):
    """Runs an exposed model, and gives the arguments with which `diff` reads its outputs."""
    folder.mkdir()
    written = nnref("expose", model, "-o", folder.with_suffix(".onnx"), *flags)
    for position, array in enumerate(run(written["model"], feeds).values()):
        array.tofile(folder / f"out{position}.bin")
    return folder, "--map", written["map"]


def passes(what, *arguments):
    report = nnref("diff", *arguments)
    assert report["verdict"] == "pass", f"{what}: {report['summary']}"
    return report


def extracts(model, given, work, ops):
    """ONNX Runtime's outputs of an extracted piece are sound, and it has only its own weights."""
    piece = work / f"piece{ops}"
    report = nnref("extract", model, "--ops", ops, "-i", given, "-o", piece)
    onnx.checker.check_model(str(piece / "model.onnx"))
    graph = onnx.load(piece / "model.onnx").graph
    read = {name for node in graph.node for name in node.input}
    assert all(tensor.name in read for tensor in graph.initializer)
    if any(port["type"] == "bfloat16" for port in report["inputs"] + report["outputs"]):
        return  # ONNX Runtime's Python API has no such arrays
    feeds = {port["name"]: np.load(piece / port["file"]) for port in report["inputs"]}
    results = run(piece / "model.onnx", feeds)
    for port in report["outputs"]:
        expected = np.load(piece / port["file"]).astype("f8")
        limit = 1 if "scale" in port else 1e-4 * abs(expected).max()
        assert results[port["name"]].shape == expected.shape
        assert abs(results[port["name"]] - expected).max() <= limit, f"op {ops}: {port['name']}"


def is_saturated(model, error):
    """The published ShuffleNet does have biases at int32's limit."""
    graph = onnx.load(model).graph
    bias = [t for t in graph.initializer if t.name == graph.node[error["op"]].input[-1]]
    return (
        error["rule"] == "bias-saturated"
        and abs(onnx.numpy_helper.to_array(bias[0]).astype("i8")).max() >= 2**31 - 1
    )


def compares(model, array, work):
    """The output's signal to noise against the float model, as ONNX Runtime's results give it."""
    original = model.with_name("resnet8_f32.onnx")
    (work / "samples").mkdir()
    # On one input, legal roundings alone move the ratio of ten values by 2 dB.
    samples = [np.roll(array, 3 * shift, axis=2 + shift % 2) for shift in range(64)]
    for number, sample in enumerate(samples):
        np.save(work / f"samples/{number}.npy", sample)
    report = nnref("compare", original, model, "--inputs", work / "samples", "--rank-inputs", 1)
    signal, noisy = (
        np.array([session.run(None, {"input": sample})[0] for sample in samples])
        for session in map(session_for, (original, model))
    )
    wanted = 10 * np.log10((signal**2).sum() / ((signal - noisy) ** 2).sum())
    found = report["outputs"][0]["snr_db"]
    print(f"{model.name}: {found:.2f} dB, and {wanted:.2f} dB in ONNX Runtime")
    assert abs(found - wanted) < 0.1 and report["paired"] >= 18, f"{found} dB, not {wanted}"


def all_commands(model, work):
    work.mkdir(parents=True)
    name, array = input_for(model)
    feeds, given = {name: array}, work / "input.pb"
    onnx.save_tensor(onnx.numpy_helper.from_array(array, name), str(given))
    layers = nnref("info", model)["layers"]
    weighted = [layer["op"] for layer in layers if "Conv" in layer["type"]]

    errors = [f for f in nnref("check", model)["findings"] if f["severity"] == "error"]
    assert all(is_saturated(model, error) for error in errors), errors
    whole = passes("all layers", model, *exposed_dump(model, feeds, work / "all"), "-i", given)
    cut = exposed_dump(
        model, feeds, work / "cut", "--until", weighted[0], "--ops", f"0-{weighted[0]}"
    )
    report = nnref("diff", model, *cut, "-i", given)
    assert report["verdict"] == "incomplete" and not report["faults"], report["summary"]
    for op in (weighted[0], weighted[len(weighted) // 2], weighted[-1]):
        extracts(model, given, work, op)
    nnref("export", model, "-i", given, "-o", work / "vectors", "--format", "npy")
    passes("export", model, work / "vectors", "--exact")
    if model.stem.startswith("resnet8") and model.stem != "resnet8_f32":
        compares(model, array, work)
    if (model.parent / "test_data_set_0").exists():
        report = nnref("diff", model, model.parent / "test_data_set_0")
        assert not report["faults"] and not report["dumps"][0]["unmatched"], report["summary"]
    return f"{whole['coverage']['checked']} layers pass"


def main():
    failures = 0
    for number, model in enumerate(map(Path, sys.argv[3:])):
        try:
            outcome = all_commands(model, Path(sys.argv[2]) / f"model{number}")
        except AssertionError as error:
            outcome = f"FAILED: {error}"
            failures += 1
        print(f"{model.parent.name}/{model.name}: {outcome}", flush=True)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
