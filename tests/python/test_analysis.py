import subprocess
import sys

import nnref
import numpy as np
import pytest
from conftest import load_dump


def test_diff_takes_arrays_by_index_or_name_or_a_path(int8, testdata, sound):
    folder = testdata / "dumps" / "xnnpack"
    for dump in (sound, load_dump(folder, "name"), folder):
        report = nnref.diff(int8, dump)
        assert (report.passed, report.faults, report["arithmetic"]) == (True, (), "xnnpack")


def test_diff_names_the_layer_and_the_cause(int8, sound, planted):
    report = nnref.diff(int8.read_bytes(), sound, planted)
    assert (report.verdict, report.passed) == ("fail", False)
    assert [(fault.op, fault.cause) for fault in report.faults] == [(2, "pad-value")]
    assert report["first_fault"]["dump"] == "dump1"


def test_diff_takes_inputs_and_flags(int8, testdata, sound, planted):
    image = sound.pop(0)
    assert nnref.diff(int8, sound).verdict == "incomplete"
    for inputs in (image, (image,), {"image": image}, testdata / "images" / "4.png"):
        assert nnref.diff(int8, sound, inputs=inputs).passed
    assert nnref.diff(int8, planted, ops=range(3, 10), exact=False).passed
    assert not nnref.diff(int8, sound, inputs=image, exact=True, profile="litert").passed


def test_diff_takes_a_list_of_outputs(int8, sound):
    scores = sound[max(sound)]
    assert not nnref.diff(int8, [scores], inputs=sound[0]).faults
    assert nnref.diff(int8, [scores[:, ::-1]], inputs=sound[0]).faults


def test_a_report_cannot_be_mistaken_for_a_pass(int8, planted):
    with pytest.raises(TypeError):
        bool(nnref.diff(int8, planted))


def test_the_assertion_fails_on_a_fault_and_on_a_gap(int8, sound, planted):
    nnref.assert_sound(int8, sound)
    with pytest.raises(AssertionError, match=r"op 2 .*pad-value"):
        nnref.assert_sound(int8, planted, fail_on="fault")
    early = {index: sound[index] for index in (0, 14, 15)}
    with pytest.raises(AssertionError):
        nnref.assert_sound(int8, early)
    nnref.assert_sound(int8, early, fail_on="fault")


def test_trouble_is_an_exception(int8, sound):
    with pytest.raises(nnref.Error, match="no tensor 999"):
        nnref.diff(int8, {999: sound[0]})
    with pytest.raises(nnref.Error, match="--sharply"):
        nnref.diff(int8, sound, sharply=True)
    with pytest.raises(nnref.Error, match="numbers"):
        nnref.diff(int8, {14: None})


def test_check_finds_a_wrong_scale(int8, sound):
    assert nnref.check(int8, inputs=[sound[0], (sound[0],), {"image": sound[0]}])["format"] == 1
    assert not [f for f in nnref.check(int8).findings if f.severity == "error"]
    scale = np.float32(nnref.Model(int8).layers[0].inputs[2].scale[0])
    damaged = int8.read_bytes().replace(scale.tobytes(), np.float32(scale * 4).tobytes())
    report = nnref.check(damaged)
    assert not report.passed
    assert ("bias-scale", 0) in [(finding.rule, finding.op) for finding in report.findings]


def test_the_command_starts_without_numpy():
    code = "import sys, nnref._native as n; assert 'numpy' not in sys.modules; n.main()"
    done = subprocess.run([sys.executable, "-c", code, "--version"], capture_output=True, text=True)
    assert done.stdout == f"nnref {nnref.__version__}\n"


def test_compare_measures_the_noise_at_the_output(int8, testdata, sound):
    real, floats = ((sound[0] + 128.0) / 255).astype(np.float32), testdata / "digits_f32.tflite"
    report = nnref.compare(floats, int8, inputs=[real])
    (exact,), (stored,) = nnref.Model(floats).run(real), nnref.Model(int8).run(real)
    noise = (stored + 128.0) / 256 - exact
    decibels = 10 * np.log10(np.square(exact).sum() / np.square(noise).sum())
    assert report["outputs"][0]["snr_db"] == pytest.approx(decibels, abs=0.01)
    assert nnref.compare(floats, inputs=testdata / "images", precision="bf16")["inputs"] == 10
