import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import nnref
import numpy as np
import pytest
from conftest import load_dump
from nnref import _native
from nnref.capture import ports

# Stands in for TFLite Micro. It computes with nnref, and misbehaves as FLAW says.
MOCK_RUNTIME = """
import os, nnref
class Interpreter:
    @classmethod
    def from_file(cls, path, arena_size):
        self = cls()
        self.model = nnref.Model(path)
        return self
    def set_input(self, values, position):
        self.input = values
    def invoke(self):
        self.outputs = self.model.run(self.input)
        if len(self.outputs) > 1:
            exec(os.environ["FLAW"])
    def get_output(self, position):
        return self.outputs[position]
"""

# A LiteRT delegate that takes no layer, and loads only if it is given one option.
IDLE_DELEGATE = """
static int prepare(void *context, void *delegate) { return 0; }
static struct { void *data; int (*prepare)(void *, void *); void *rest[5]; } idle = {0, prepare};
void *tflite_plugin_create_delegate(char **keys, char **values, unsigned long count, void *report)
{ return count == 1 ? &idle : 0; }
void tflite_plugin_destroy_delegate(void *delegate) {}
"""


@pytest.fixture
def capture(tmp_path, testdata):
    def run(model, *words, image=testdata / "images" / "4.png", backend="litert", **environment):
        command = [sys.executable, "-m", "nnref.capture", model, "--backend", backend, *words]
        command += ["-i", image, "-o", tmp_path / "dump"]
        variables = {**os.environ, **environment}
        return subprocess.run(command, capture_output=True, text=True, env=variables)

    return run


@pytest.fixture
def mock(tmp_path):
    folder = tmp_path / "mock"
    (folder / "tflite_micro").mkdir(parents=True)
    (folder / "tflite_micro" / "__init__.py").touch()
    (folder / "tflite_micro" / "runtime.py").write_text(MOCK_RUNTIME)
    (folder / "tflite_micro-0.dist-info").mkdir()
    (folder / "tflite_micro-0.dist-info" / "METADATA").write_text("Name: tflite-micro\nVersion: 0")
    path = os.pathsep.join([str(folder), str(Path(nnref.__file__).parents[1])])
    return {"backend": "tflite-micro", "PYTHONPATH": path}


@pytest.fixture
def without_c(tmp_path):
    ignored = shutil.ignore_patterns("native")
    shutil.copytree(Path(nnref.__file__).parent, tmp_path / "pure" / "nnref", ignore=ignored)
    return {"PYTHONPATH": str(tmp_path / "pure"), "NNREF_BUILD": ""}


@pytest.fixture
def array(testdata):
    return testdata / "dumps" / "xnnpack" / "t0.npy"


def expose(model, path, *flags):
    _native.call("expose", [f"--output={path}", *flags], model)
    return path


def assert_refused(done, tmp_path, text):
    assert (done.returncode, done.stdout) == (2, "")
    assert text in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "dump").exists()


def test_reference_kernels_give_the_default_profile(capture, int8, tmp_path):
    done = capture(int8, "--kernels", "reference")
    assert done.returncode == 0 and "warning" not in done.stderr
    nnref.assert_sound(int8, tmp_path / "dump", exact=True)


def test_a_layer_that_the_delegate_leaves_is_named(capture, int8, tmp_path):
    done = capture(int8)
    assert "left layers to the CPU: SOFTMAX (tensor 23)." in done.stderr
    assert "SOFTMAX" in json.loads((tmp_path / "dump" / "manifest.json").read_text())["warnings"][0]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a C compiler")
def test_a_delegate_that_takes_nothing_is_found_out(capture, int8, tmp_path):
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library := tmp_path / "idle.so"]
    subprocess.run(compiler, input=IDLE_DELEGATE, text=True, check=True)
    done = capture(int8, "--delegate", library, "--option", "effort=none")
    assert "left layers to the CPU: CONV_2D (tensor 14)," in done.stderr
    assert "and 4 more" in done.stderr and "the delegate idle.so" in done.stdout


@pytest.mark.parametrize(("accelerator", "warns"), [("cpu", False), ("npu", True)])
def test_compiled_model_says_when_there_is_no_npu(capture, int8, tmp_path, accelerator, warns):
    words = ["--accelerator", accelerator, "--option", "qualcomm.use_fold_relu=false"]
    done = capture(int8, *words, backend="litert-compiled")
    assert ("left layers to the CPU" in done.stderr) == warns
    nnref.assert_sound(int8, tmp_path / "dump")


def test_a_changed_output_is_reported(capture, int8, mock):
    done = capture(int8, **mock, FLAW="self.outputs[0][0, 0] += 3")
    assert (
        'changed the final output: 1 of 10 values of "PartitionedCall:0", by up to 3' in done.stderr
    )


def test_one_at_a_time_serves_a_runtime_that_many_outputs_crash(capture, int8, mock, tmp_path):
    death = "-0x3FFFFFFB" if sys.platform == "win32" else "9"  # an access violation, or SIGKILL
    assert_refused(
        capture(int8, **mock, FLAW=f"os.kill(os.getpid(), {death})"), tmp_path, "crashed"
    )
    done = capture(int8, "--one-at-a-time", "--ops", "8", **mock, FLAW="os.abort()")
    assert done.returncode == 0
    assert sorted(load_dump(tmp_path / "dump")) == [0, 22, 23]


def test_an_exposed_model_needs_no_c_part(capture, int8, array, without_c, tmp_path):
    exposed = expose(int8, tmp_path / "all.tflite")
    assert_refused(capture(exposed, **without_c), tmp_path, "without nnref's C part")
    done = capture(exposed, "--original", int8, image=array, **without_c)
    assert f"nnref diff {int8}" in done.stdout
    assert nnref.assert_sound(int8, tmp_path / "dump")["coverage"]["checked"] == 10


def test_cuts_are_merged(capture, int8, sound, without_c, tmp_path):
    sound[0].tofile(raw := tmp_path / "x.bin")
    cuts = [expose(int8, tmp_path / f"cut{op}.tflite", f"--until={op}") for op in (0, 1)]
    assert capture(*cuts, image=raw, **without_c).returncode == 0
    assert sorted(load_dump(tmp_path / "dump")) == [0, 14, 15]
    nnref.assert_sound(int8, tmp_path / "dump", ops="0-1")


def test_without_map_or_c_part_only_the_outputs_come(capture, int8, array, without_c, tmp_path):
    assert "only the model's own outputs" in capture(int8, image=array, **without_c).stderr
    assert sorted(load_dump(tmp_path / "dump")) == [0, 23]


def test_a_wrong_map_or_original_is_refused(capture, int8, testdata, tmp_path):
    exposed = expose(int8, tmp_path / "all.tflite")
    expose(int8, tmp_path / "cut.tflite", "--until=3")
    assert_refused(capture(exposed, "--map", tmp_path / "cut.map.json"), tmp_path, "another model")
    assert_refused(capture(exposed, "--map", int8), tmp_path, "not a map")
    other = testdata / "digits_f32.tflite"
    assert_refused(capture(exposed, "--original", other), tmp_path, "not made from it")


@pytest.mark.parametrize(
    ("words", "backend", "text"),
    [
        (["--soc", "SM8650"], "litert", "takes no --soc"),
        (["--kernels", "quick"], "litert", "quick"),
        (["--delegate", "absent.so"], "litert", "absent.so"),
        (["--option", "fast"], "htp", "KEY=VALUE"),
        (["--option", "cpu.num_threads=some"], "litert-compiled", 'cannot be "some"'),
        (["--ops", "99"], "litert", "99"),
        (["--python", "/absent/python"], "litert", "/absent/python"),
        ([], "onnxruntime", "does not run .tflite"),
    ],
)
def test_bad_requests_are_refused(capture, int8, tmp_path, words, backend, text):
    assert_refused(capture(int8, *words, backend=backend), tmp_path, text)


def test_a_missing_runtime_names_its_package(capture, int8, mock, tmp_path):
    package = tmp_path / "mock" / "tflite_micro" / "__init__.py"
    package.write_text("raise ModuleNotFoundError(name='tflite_micro')")
    assert_refused(capture(int8, **mock), tmp_path, "pip install tflite-micro")


def test_only_an_untouched_capture_is_replaced(capture, int8, tmp_path):
    assert capture(int8).returncode == 0
    assert capture(int8, "--ops", "0", "--range", "-1,1").returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dump"]
    assert sorted(load_dump(tmp_path / "dump")) == [0, 14, 23]
    np.save(edited := tmp_path / "dump" / "t14.npy", [7])
    done = capture(int8)
    assert done.returncode == 2 and "t14.npy" in done.stderr
    assert np.load(edited).tolist() == [7]


def test_a_damaged_model_is_read_or_refused(int8, tmp_path):
    data, path, generator, refused = int8.read_bytes(), tmp_path / "damaged", random.Random(1), 0
    for _ in range(300):
        damaged = bytearray(data[: generator.randrange(2 * len(data))])
        for _ in range(min(100, len(damaged))):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        path.write_bytes(damaged)
        try:
            ports.read_model(path)
        except nnref.Error:
            refused += 1
    assert 0 < refused < 300
