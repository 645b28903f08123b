"""Has `nnref compare --fix` mend a pair, and measures the result in ONNX Runtime or LiteRT.

    repair.py NNREF WORK FOLDER LEAST_GAIN [FLAG...]

FOLDER is one of repair_models.py's. The inputs in its fresh/ are never shown to nnref.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

NNREF, WORK, FOLDER = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
LEAST_GAIN, FLAGS = float(sys.argv[4]), sys.argv[5:]
MOST_GROWTH, MOST_DISAGREEMENT = 1.3, 1.5


class OnnxModel:
    def __init__(self, path):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        # Without VNNI, x86's default kernels saturate, which is no part of the model.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self.session = onnxruntime.InferenceSession(path, options)
        ports = [*self.session.get_inputs(), *self.session.get_outputs()]
        self.ports = [(port.name, port.type) for port in ports]

    def as_taken(self, x):
        return x

    def run(self, x):
        return self.session.run(None, x if isinstance(x, dict) else {self.ports[0][0]: x})


class TfliteModel:
    def __init__(self, path):
        from ai_edge_litert.interpreter import Interpreter

        self.interpreter = Interpreter(str(path), num_threads=1)
        self.interpreter.allocate_tensors()
        (self.input,) = self.interpreter.get_input_details()
        self.outputs = self.interpreter.get_output_details()
        keys = "name", "dtype", "quantization"
        self.ports = [[port[key] for key in keys] for port in (self.input, *self.outputs)]

    def stored(self, x):
        scale, zero = self.input["quantization"]
        x = next(iter(x.values())) if isinstance(x, dict) else x
        if scale:
            limits = np.iinfo(self.input["dtype"])
            x = (np.round(x / scale) + zero).clip(limits.min, limits.max)
        return x.astype(self.input["dtype"])

    @staticmethod
    def real(port, values):
        scale, zero = port["quantization"]
        return (values.astype(np.float32) - zero) * scale if scale else values

    def as_taken(self, x):
        return self.real(self.input, self.stored(x))

    def run(self, x):
        self.interpreter.reset_all_variables()
        self.interpreter.set_tensor(self.input["index"], self.stored(x))
        self.interpreter.invoke()
        return [self.real(o, self.interpreter.get_tensor(o["index"])) for o in self.outputs]


def joined(outputs):
    """By size, as two conversions of one network may list their outputs in other orders."""
    return np.concatenate([y.ravel() for y in sorted(outputs, key=np.size)]).astype(np.float64)


def measure(floating, *others):
    signal, noise = 0, np.zeros(len(others))
    for path in (FOLDER / "fresh").iterdir():
        x = others[0].as_taken(dict(np.load(path)) if path.suffix == ".npz" else np.load(path))
        truth = joined(floating.run(x))
        signal += truth @ truth
        noise += [np.sum((joined(model.run(x)) - truth) ** 2) for model in others]
    return 10 * np.log10(signal / noise)


def main():
    (floating,), (quantized,) = FOLDER.glob("float.*"), FOLDER.glob("quantized.*")
    repaired = WORK / f"{FOLDER.name}{quantized.suffix}"
    repaired.unlink(missing_ok=True)
    original = quantized.read_bytes()
    command = [NNREF, "compare", floating, quantized, "--inputs", FOLDER / "given", "--json"]
    done = subprocess.run(
        [*command, "--fix", "-o", repaired, *FLAGS], stdout=subprocess.PIPE, check=True
    )
    fix, usage = json.loads(done.stdout)["fix"], resource.getrusage(resource.RUSAGE_CHILDREN)
    title = " ".join([FOLDER.name, *FLAGS])
    cost = f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss >> 10} MiB"
    assert quantized.read_bytes() == original and repaired.exists() == bool(fix["file"])
    if not fix["file"]:
        print(f"{title}: stays at {fix['snr_db']:.1f} dB, as {fix['not_written']}; {cost}")
        assert LEAST_GAIN == 0
        return
    load = OnnxModel if quantized.suffix == ".onnx" else TfliteModel
    models = [load(path) for path in (floating, quantized, repaired)]
    before, after = measure(*models)
    reported, growth = fix["snr_db"] - fix["snr_db_before"], repaired.stat().st_size / len(original)
    changes = ", ".join(
        f"{c['remedy']} ({len(c['ops'])}) {c['gain_db']:+.1f}" for c in fix["changes"]
    )
    print(
        f"{title}: {before:.1f} to {after:.1f} dB, {after - before:+.1f}; "
        f"nnref reported {reported:+.1f} within {fix['margin_db']:.1f}; "
        f"{growth:.2f} times the size; {fix['trials']} trials, {cost}\n    {changes}"
    )
    assert models[1].ports == models[2].ports and growth < MOST_GROWTH
    # The published pairs get few inputs, and nnref says how far those leave the gain in doubt.
    allowed = max(MOST_DISAGREEMENT, 0 if LEAST_GAIN else 1.5 * fix["margin_db"])
    assert after - before > LEAST_GAIN and abs(after - before - reported) <= allowed


main()
