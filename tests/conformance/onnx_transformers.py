"""Holds two real transformers against ONNX Runtime: a sentence encoder, and a decoder's step.

    onnx_transformers.py NNREF ENCODER_FOLDER DECODER_FOLDER [ONLY]
    onnx_transformers.py --quantize MODEL RESULT

Float outputs must be within 1e-4 of their peak. `diff` must pass ONNX Runtime's own tensors, layer
by layer, and `compare --precision bf16` must rank the layers.
"""

import json
import logging
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx_running import call, distance, run_nnref, run_runtime, write_dump

SENTENCE = [101, 1996, 4248, 2829, 4419, 14523, 2058, 1996, 13971, 3899, 1012, 102]
PROMPT = [504, 3575, 282, 4649, 314]


def quantize(model, result):
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    logging.disable(logging.INFO)
    quantizer = MatMulNBitsQuantizer(onnx.load(model), block_size=32)
    quantizer.process()
    quantizer.model.save_model_to_file(result)


def encoder_feeds(_model):
    """The second sentence is the first one cut short and padded."""
    ids = np.int64([SENTENCE, [*SENTENCE[:5], 102] + [0] * 6])
    return {"input_ids": ids, "attention_mask": np.int64(ids > 0), "token_type_ids": 0 * ids}


def decoder_feeds(tokens, past, caches):
    return caches | {
        "input_ids": np.int64([tokens]),
        "attention_mask": np.ones((1, past + len(tokens)), np.int64),
        "position_ids": np.arange(past, past + len(tokens))[None],
    }


def prompt_feeds(_model):
    names = [f"past_key_values.{n}.{part}" for n in range(30) for part in ("key", "value")]
    return decoder_feeds(PROMPT, 0, dict.fromkeys(names, np.zeros((1, 3, 0, 64), np.float32)))


def step_feeds(model):
    results = run_runtime(model, prompt_feeds(model))
    token = results.pop("logits")[0, -1].argmax()
    caches = {name.replace("present", "past_key_values"): y for name, y in results.items()}
    return decoder_feeds([token], len(PROMPT), caches)


def every_tensor(path, feeds):
    model = onnx.load(path)
    known = {output.name for output in model.graph.output}
    names = [y for node in model.graph.node if node.op_type != "Constant" for y in node.output]
    model.graph.output.extend(onnx.ValueInfoProto(name=y) for y in names if y not in known)
    return run_runtime(model.SerializeToString(), feeds)


def check_outputs(nnref, model, feeds, work):
    expected = run_runtime(model, feeds)
    actual = run_nnref(nnref, model, write_dump(work / "inputs", feeds), expected)
    error = max(distance(actual[name], y) for name, y in expected.items())
    return error <= 1e-4, f"{len(expected)} outputs within {error:.2g} of their peak"


def check_layers(nnref, model, feeds, work):
    write_dump(work / "runtime", feeds | every_tensor(model, feeds))
    report = call(nnref, "diff", model, work / "runtime", exits=(0, 1)).strip().splitlines()
    return report[-1].startswith("PASS"), report[-1]


def check_ranking(nnref, model, feeds, work):
    np.savez(work / "inference.npz", **feeds)
    flags = "--inputs", work
    report = json.loads(call(nnref, "compare", model, *flags, "--precision", "bf16", "--json"))
    ranked, snr = report["ranking"], report["outputs"][0]["snr_db"]
    if not ranked or not isinstance(snr, float):
        return False, f"bfloat16 gives {len(ranked)} ranked layers and a ratio of {snr}"
    worst = next(layer for layer in report["layers"] if layer["op"] == ranked[0]["op"])
    shares = [entry["share"] for entry in ranked]
    return (
        shares == sorted(shares, reverse=True) and shares[0] > 0 and 10 < snr < 70,
        f"bfloat16 leaves {snr:.1f} dB; of {len(ranked)} ranked layers, {worst['name']} is first",
    )


def main(nnref, encoder, decoder, only=""):
    encoder, decoder = Path(encoder), Path(decoder)
    everything = check_outputs, check_layers, check_ranking
    failed = False
    for title, model, make_feeds, checks in (
        ("encoder, float32", encoder / "model.onnx", encoder_feeds, everything),
        ("encoder, 4 bits", encoder / "model_4bit.onnx", encoder_feeds, everything),
        ("encoder, int8", encoder / "model_quantized.onnx", encoder_feeds, everything[:2]),
        ("decoder's prompt, float32", decoder / "model.onnx", prompt_feeds, [check_outputs]),
        ("decoder's step, float32", decoder / "model.onnx", step_feeds, everything),
        ("decoder's step, 4 bits", decoder / "model_4bit.onnx", step_feeds, everything),
    ):
        for check in checks:
            if not re.search(only, f"{title} {check.__name__}"):
                continue
            with tempfile.TemporaryDirectory() as work:
                passed, text = check(nnref, model, make_feeds(model), Path(work))
            print(f"{'ok  ' if passed else 'FAIL'} {title}: {text}", flush=True)
            failed |= not passed
    return failed


if __name__ == "__main__":
    sys.exit(quantize(*sys.argv[2:]) if sys.argv[1] == "--quantize" else main(*sys.argv[1:]))
