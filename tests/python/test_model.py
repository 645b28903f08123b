import ctypes
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import nnref
import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from nnref import _arrays, _library


def test_every_layer_equals_litert(int8, sound):
    model = nnref.Model(int8, profile="xnnpack")
    (scores,) = model.run(sound[0])
    assert scores.dtype == np.int8
    np.testing.assert_array_equal(scores, sound[23])
    assert [layer.op for layer in model.layers] == list(range(10))
    for layer in model.layers:
        np.testing.assert_array_equal(model.read(layer), sound[layer.outputs[0].index])
    np.testing.assert_array_equal(model.read("pool"), sound[19])
    np.testing.assert_array_equal(model.read(23, real=True), (sound[23] + 128.0) / 256)


def test_weights_and_their_scales_equal_litert(int8):
    model, theirs = nnref.Model(int8), litert.Interpreter(str(int8))
    weights = model.layers[1].inputs[1]
    scales = theirs.get_tensor_details()[weights.index]["quantization_parameters"]["scales"]
    assert (weights.axis, weights.scale) == (0, tuple(scales))
    stored = theirs.get_tensor(weights.index)
    np.testing.assert_array_equal(model.read(weights), stored)
    np.testing.assert_array_equal(
        model.read(weights, real=True), stored * scales.reshape(-1, 1, 1, 1)
    )


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x[0],
        lambda x: x.ravel().tolist(),
        lambda x: x.astype(">i4"),
        np.asfortranarray,
        lambda x: (x + 128.0) / 255,
        lambda x: {"serving_default_image:0": x},
    ],
)
def test_an_input_may_take_any_form(int8, sound, form):
    model = nnref.Model(int8)
    model.run(form(sound[0]))
    np.testing.assert_array_equal(model.read(0), sound[0])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ((), "one array for each"),
        (({"picture": 1},), "picture"),
        ((np.full((1, 28, 28, 1), 200, np.uint8),), "cannot hold 200"),
        ((np.full((1, 28, 28, 1), np.nan),), "cannot hold nan"),
        ((np.full((1, 28, 28, 1), np.inf),), "cannot hold inf"),
        ((np.full((1, 28, 28, 1), 100.0),), "cannot hold 100.0: its real values run from 0 to 1"),
        ((np.zeros((1, 1, 28, 28), np.int8),), "transpose"),
        ((np.zeros((1, 28, 28, 3), np.int8),), "op 0|shape"),
        (("4.png",), "takes numbers"),
    ],
)
def test_bad_inputs_are_refused(int8, inputs, message):
    with pytest.raises(nnref.Error, match=message):
        nnref.Model(int8).run(*inputs)


def test_clipping_is_asked_for(int8):
    (image,) = nnref.Model(int8).inputs
    stored = image.quantize([-3.0, 0.2, 7.0])
    assert stored.dtype == np.int8 and stored.tolist() == [-128, 51 - 128, 127]


def test_the_file_may_change_once_it_is_loaded(int8, sound, tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(int8.read_bytes())
    model = nnref.Model(path, profile="xnnpack")
    path.write_bytes(b"")
    np.testing.assert_array_equal(model.run(sound[0])[0], sound[23])


def test_errors_carry_the_message_of_the_c_code(int8, tmp_path):
    with pytest.raises(nnref.Error, match="absent.tflite"):
        nnref.Model(tmp_path / "absent.tflite")
    with pytest.raises(nnref.Error, match="rounder"):
        nnref.Model(int8, profile="rounder")
    with pytest.raises(nnref.Error):
        nnref.Model(int8.read_bytes()[:2000])


def test_reading_needs_a_run_and_a_tensor(int8):
    model = nnref.Model(int8)
    for key, message in (
        ("pool", "until the model has run"),
        ("lake", "lake"),
        (2**32, "no tensor"),
    ):
        with pytest.raises(nnref.Error, match=message):
            model.read(key)


def test_results_are_copies_and_the_bytes_are_kept(int8, sound):
    model = nnref.Model(int8.read_bytes(), profile="xnnpack")
    gc.collect()
    (first,) = model.run(sound[0])
    model.run(np.zeros_like(sound[0]))
    del model
    np.testing.assert_array_equal(first, sound[23])


def test_precision_narrows_float_layers(testdata, sound):
    model = nnref.Model(testdata / "digits_f32.tflite", precision="bf16")
    (scores,) = model.run((sound[0] + 128.0) / 255)
    assert scores.argmax() == 4
    assert not (model.read(model.layers[0]).view(np.uint32) & 0xFFFF).any()


def test_threads_can_share_a_model(int8, sound):
    model = nnref.Model(int8, profile="xnnpack")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.run, [sound[0], np.zeros_like(sound[0])] * 20))
    assert all(np.array_equal(scores, sound[23]) for (scores,) in results[::2])


def test_bfloat16_inputs_round_to_nearest_even():
    tensor = nnref.Tensor(0, "x", "bfloat16", (4,))
    stored = _arrays.to_stored(tensor, [1 + 2**-8, 1 + 3 * 2**-8, -2.0, np.nan])
    assert stored.tolist() == [0x3F80, 0x3F82, 0xC000, 0x7FC0]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a C compiler")
def test_the_bindings_match_the_header(testdata, tmp_path):
    claims = [f'__builtin_strcmp(NNREF_VERSION, "{nnref.__version__}") == 0']
    claims += [f"NNREF_{name.upper()} == {k}" for k, name in enumerate(_library.TYPES[:-1])]
    for name in ("Error", "Shape", "Tensor", "Layer", "Options"):
        ours, theirs = getattr(_library, f"C{name}"), f"nnref_{name.lower()}"
        claims.append(f"sizeof({theirs}) >= {ctypes.sizeof(ours)}")
        for field, _ in ours._fields_:
            claims.append(f"offsetof({theirs}, {field}) == {getattr(ours, field).offset}")
    claims.append(f"sizeof(nnref_tensor) == {ctypes.sizeof(_library.CTensor)}")
    source = tmp_path / "claims.c"
    source.write_text(
        '#include "nnref.h"\n' + "".join(f'_Static_assert({c}, "");\n' for c in claims)
    )
    subprocess.run(["cc", "-fsyntax-only", f"-I{testdata.parent / 'include'}", source], check=True)
