import html

import nnref
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime import quantization


def samples(count, seed):
    return np.random.default_rng(seed).uniform(-1, 1, (count, 1, 4, 6, 6)).astype(np.float32)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A classifier with uneven channels, and what ONNX Runtime's quantizer makes of it."""
    folder, random = tmp_path_factory.mktemp("pair"), np.random.default_rng(1)
    by = 32 ** np.linspace(-0.5, 0.5, 16)
    weights = {
        "a": random.normal(size=(16, 4, 3, 3)) * by[:, None, None, None],
        "d": random.normal(size=(16, 1, 3, 3)),
        "b": random.normal(size=(64, 16, 2, 2)) / by[:, None, None],
    }
    nodes = [
        helper.make_node("Conv", ["x", "a"], ["g"]),
        helper.make_node("Relu", ["g"], ["h"]),
        helper.make_node("Conv", ["h", "d"], ["i"], group=16),
        helper.make_node("Conv", ["i", "b"], ["j"], name="<name>"),
        helper.make_node("Flatten", ["j"], ["y"]),
    ]
    ports = [
        helper.make_tensor_value_info(n, 1, s) for n, s in (("x", [1, 4, 6, 6]), ("y", [1, 64]))
    ]
    constants = [numpy_helper.from_array(w.astype(np.float32), n) for n, w in weights.items()]
    graph = helper.make_graph(nodes, "pair", ports[:1], ports[1:], constants)
    paths = folder / "float.onnx", folder / "int8.onnx"
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), paths[0])
    feeds = ({"x": x} for x in samples(64, 1))

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(feeds, None)

    quantization.quantize_static(*paths, Reader())
    return paths


def run(model, inputs):
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options)
    return np.concatenate([session.run(None, {"x": x})[0] for x in inputs])


def test_onnx_runtime_finds_the_gain_that_repair_reports(pair):
    given, fresh = samples(128, 2), samples(200, 3)
    labels = run(pair[0], given).argmax(1)
    report = nnref.repair(*pair, inputs=iter(given), labels=labels, max_growth=100)
    truth = run(pair[0], fresh)
    before, after = (np.square(run(m, fresh) - truth).sum() for m in (pair[1], report.model))
    gain = 10 * np.log10(before / after)
    assert gain > 8
    assert report.snr_db - report.snr_db_before == pytest.approx(gain, abs=1.5)
    assert "equalize" in [change.name for change in report.changes]
    assert (
        report.accuracy["quantized"] < report.accuracy["repaired"] <= report.accuracy["float"] == 1
    )
    assert "before and after" in html.unescape(report._repr_html_())


def test_compare_gives_advice_and_accuracy(pair):
    given = samples(32, 2)
    labels = run(pair[0], given).argmax(1)
    report = nnref.compare(*pair, inputs=given, labels=labels)
    assert report.accuracy["float"] == 1
    assert report.accuracy["quantized"] == (run(pair[1], given).argmax(1) == labels).mean()
    assert (report.advice[0].name, report.advice[0].ops) == ("equalize", None)
    assert "<name>" in html.unescape(report.html)
    assert "<name>" not in report.html and "nnref-" not in report.html
    assert report._repr_html_().count("<") == 2


def test_repair_says_what_to_bring(pair, tmp_path):
    with pytest.raises(nnref.Error, match="bring 64"):
        nnref.repair(*pair, inputs=samples(5, 2), output=tmp_path / "new.onnx")
    with pytest.raises(nnref.Error, match="3 numbers for 8 inputs"):
        nnref.repair(*pair, inputs=samples(8, 2), labels=[1, 2, 3])
    assert not list(tmp_path.iterdir())


def test_the_other_reports_show_as_tables(int8, planted):
    assert "pad-value</td>" in nnref.diff(int8, planted)._repr_html_()
    assert "feature-level</td>" in nnref.check(int8, target="nnapi")._repr_html_()
