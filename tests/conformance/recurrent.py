"""Compares with LiteRT the recurrent and detection forms that op_differential.py does not make.

    recurrent.py NNREF SEED [CASES [ONLY]]

Needs the folder of tflite_build.py on PYTHONPATH. Integers must be equal, floats within 1e-5,
and `nnref diff` must pass LiteRT's outputs.
With the tflite-micro package installed, it also compares the integer LSTM with that.
"""

import importlib.util
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from stress_score import dumped
from tflite_build import Graph, Quant, invoke, isolated, pack

TANH, RELU = 4, 1


class Case(Graph):
    """A graph of random tensors, for one kind of arithmetic: float, hybrid or an integer type."""

    def __init__(self, kind, seed):
        super().__init__()
        self.kind, self.rng, self.intermediates = kind, np.random.default_rng(seed), []
        self.profile = "litert"
        self.batch, self.steps = self.pick(1, 2, 3), self.pick(2, 5)
        self.width, self.units = self.pick(3, 16, 21), self.pick(4, 8, 19)
        self.time_major = self.pick(False, True)
        self.x_quant = Quant(self.scale(0.02), self.pick(-128, -7, 0))

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def scale(self, about):
        return float(np.float32(about * self.rng.uniform(0.7, 1.4)))

    def whole(self, shape, dtype, peak):
        return self.rng.integers(-peak, peak + 1, shape).astype(dtype)

    def floats(self, *shape):
        return self.const(self.rng.normal(0, 0.3, shape).astype(np.float32))

    def weights(self, *shape):
        if self.kind == "float":
            return self.floats(*shape)
        return self.const(self.whole(shape, np.int8, 127), Quant(self.scale(0.004)))

    def words(self, shape, scale):
        return self.const(self.whole(shape, np.int16, 32767), Quant(self.scale(scale)))

    def bias(self, size):
        return (
            self.const(self.whole(size, np.int32, 5000), Quant(1e-4))
            if self.kind == "int8"
            else self.floats(size)
        )

    def x(self, sequence, width=None):
        rows = [self.steps, self.batch] if self.time_major else [self.batch, self.steps]
        shape = [*(rows if sequence else [self.batch]), width or self.width]
        if self.kind == "int8":
            return self.input(self.whole(shape, np.int8, 127), self.x_quant)
        return self.input(self.rng.normal(0, 1, shape).astype(np.float32))

    def state(self, size, dtype="float32", quant=None):
        return self.tensor([self.batch, size], dtype, quant, variable=True)

    def out(self, dtype="float32", quant=None):
        return self.tensor([], dtype, quant)

    def options(self, activation, **more):
        return {
            "fusedActivationFunction": activation,
            "asymmetricQuantizeInputs": self.pick(False, True),
            **more,
        }

    def repeat(self, name, table, operands, out, options):
        """One step several times over, so that the state is carried."""
        self.outputs = [
            self.op(name, [self.x(False), *operands], [out()], table, **options) for _ in range(4)
        ]

    def packed(self):
        model = self.model()
        for operator in model.subgraphs[0].operators:
            operator.intermediates = self.intermediates
        return pack(model)


def rnn(c, name):
    def cell():
        return [
            c.weights(c.units, c.width),
            c.weights(c.units, c.units),
            c.bias(c.units),
            c.state(c.units),
        ]

    options = c.options(c.pick(0, RELU, 2, 3, TANH))
    if name == "RNN":
        return c.repeat(name, "RNN", cell(), c.out, options)
    if name.startswith("BI") and c.kind == "hybrid":
        c.time_major = False  # otherwise LiteRT runs the whole sequence once for each step
    options["timeMajor"] = c.time_major
    if name.startswith("UNI"):
        return c.op(name, [c.x(True), *cell()], [c.out()], "SequenceRNN", **options)
    # In a batch-major RNN, LiteRT ignores an aux input that has no weights.
    aux = c.pick("none", "added", "backward" if c.time_major else "none")
    inputs = [c.x(True), *cell(), *cell(), -1 if aux == "none" else c.x(True)]
    inputs += [c.weights(c.units, c.width) if aux == "added" else -1 for _ in range(2)]
    merge = c.pick(False, True)
    outputs = [c.out() for _ in range(2 - merge)]
    return c.op(name, inputs, outputs, "BidirectionalSequenceRNN", mergeOutputs=merge, **options)


def svdf(c, name):
    rank, memory = c.pick(1, 2), c.pick(1, 3, 8)
    filters = rank * c.units
    if c.kind != "int8":
        operands = [
            c.weights(filters, c.width),
            c.weights(filters, memory),
            c.pick(-1, c.bias(c.units)),
        ]
        options = c.options(c.pick(0, RELU), rank=rank)
        return c.repeat(name, "SVDF", [*operands, c.state(filters * memory)], c.out, options)
    operands = [
        c.weights(filters, c.width),
        c.words([filters, memory], 1e-5),
        c.bias(c.units),
    ]
    operands.append(c.state(filters * memory, "int16", Quant(c.scale(5e-4))))
    y = Quant(c.scale(0.03), c.pick(-128, 0))
    return c.repeat(name, "SVDF", operands, lambda: c.out("int8", y), c.options(RELU, rank=rank))


def lstm(c, name):
    coupled, peephole, projected, normed = (c.pick(False, True) for _ in range(4))
    integer = c.kind == "int8"
    # LiteRT's integer peepholes cover as many units as there are outputs, so the two must be equal.
    # Its float projection overruns a buffer if there are more outputs than units.
    size = 3 if projected and not (integer and peephole) else c.units
    h = Quant(c.scale(0.008), c.pick(0, -5, 9))

    def gates(count, make):
        return [-1 if coupled and gate == 0 else make() for gate in range(count)]

    def cell():
        operands = gates(4, lambda: c.weights(c.units, c.width)) + gates(
            4, lambda: c.weights(c.units, size)
        )
        peep = (lambda: c.words([c.units], 1e-5)) if integer else (lambda: c.weights(c.units))
        operands += (gates(3, peep) if peephole else [-1] * 3) + gates(4, lambda: c.bias(c.units))
        return operands + (
            [c.weights(size, c.units), c.pick(-1, c.bias(size))] if projected else [-1, -1]
        )

    def states():
        if integer:
            return [
                c.state(size, "int8", h),
                c.state(c.units, "int16", Quant(2.0 ** -c.pick(9, 11, 12, 15))),
            ]
        return [c.state(size), c.state(c.units)]

    def out():
        return c.out("int8", h) if integer else c.out()

    options = c.options(
        TANH if integer else c.pick(TANH, 3),
        cellClip=c.pick(0.0, 0.6),
        projClip=c.pick(0.0, 0.4),
    )
    if name.startswith("BI"):
        aux = c.pick("none", "added", "backward")
        inputs = [
            c.x(True),
            *cell(),
            *cell(),
            *states(),
            *states(),
            -1 if aux == "none" else c.x(True),
        ]
        for _ in range(2):
            inputs += gates(4, lambda: c.weights(c.units, c.width)) if aux == "added" else [-1] * 4
        # Merged and batch-major, LiteRT looks for later batch items' states in the wrong place.
        merge = c.pick(False, c.time_major or c.batch == 1)
        options.update(timeMajor=c.time_major, mergeOutputs=merge)
        return c.op(
            name,
            inputs,
            [out() for _ in range(2 - merge)],
            "BidirectionalSequenceLSTM",
            **options,
        )

    norm = (lambda: c.words([c.units], 3e-5)) if integer else (lambda: c.floats(c.units))
    operands = cell() + states() + (gates(4, norm) if normed else [-1] * 4)
    if integer:
        hidden = Quant(c.scale(0.006), c.pick(0, -20, 11)) if projected else h
        c.intermediates = [c.tensor([0], "int16", Quant(c.scale(5e-4))) for _ in range(4)]
        c.intermediates.append(c.tensor([0], "int8", hidden))
    if name == "LSTM":
        return c.repeat(name, "LSTM", operands, out, options)
    return c.op(
        name,
        [c.x(True), *operands],
        [out()],
        "UnidirectionalSequenceLSTM",
        timeMajor=c.time_major,
        **options,
    )


def micro_lstm(c, _):
    wide = c.kind == "int16"
    peak = 32767 if wide else 127
    x = Quant(c.scale(2.5 / peak), 0 if wide else -7)
    h = Quant(c.scale(1 / peak), 0 if wide else 9)
    rows = [20, c.batch] if c.time_major else [c.batch, 20]
    inputs = [c.input(c.whole([*rows, c.width], c.kind, peak), x)]
    inputs += [c.weights(c.units, depth) for depth in [c.width] * 4 + [c.units] * 4] + [-1] * 3
    for weights in inputs[1:5]:
        scale = x.scale * c.tensors[weights].quant.scale
        inputs.append(
            c.const(c.whole(c.units, np.int64 if wide else np.int32, 40 * peak), Quant(scale))
        )
    cell = Quant(2.0 ** -c.pick(9, 11, 12, 15))
    inputs += [-1, -1, c.state(c.units, c.kind, h), c.state(c.units, "int16", cell), *[-1] * 4]
    options = c.options(TANH, timeMajor=c.time_major, cellClip=c.pick(0.0, 0.6))
    y = c.tensor([*rows, c.units], c.kind, h)
    c.op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [y], "UnidirectionalSequenceLSTM", **options)
    c.profile = "tflite-micro"


def invoke_micro(model, feeds):
    runtime = importlib.import_module("tflite_micro.python.tflite_micro.runtime")
    runner = runtime.Interpreter.from_bytes(model, arena_size=1 << 22)
    runner.set_input(feeds[0], 0)
    runner.invoke()
    return [runner.get_output(0)]


def basic_lstm(c, _):
    rows, depth = 4 * c.units, c.width + c.units
    if c.kind == "float":
        x, h, cell = c.x(False), c.x(False, c.units), c.x(False, c.units)
        inputs, outputs = (
            [x, h, c.floats(rows, depth), c.floats(rows), cell],
            [c.out() for _ in range(4)],
        )
    else:
        byte, word, step = Quant(1 / 128, 128), Quant(2.0**-11), c.scale(0.01)

        def noise(*shape):
            return c.rng.integers(0, 256, shape).astype(np.uint8)

        inputs = [
            c.input(noise(c.batch, c.width), byte),
            c.input(noise(c.batch, c.units), byte),
        ]
        inputs += [c.const(noise(rows, depth), Quant(step, 120))]
        inputs += [c.const(c.whole(rows, np.int32, 5000), Quant(step / 128))]
        inputs += [c.input(c.whole([c.batch, c.units], np.int16, 32767), word)]
        outputs = [
            c.out("uint8", byte),
            c.out("int16", word),
            c.out("uint8", byte),
            c.out("int16", Quant(2.0**-12)),
        ]
    c.op("LSTM", inputs, outputs, "LSTM", fusedActivationFunction=TANH, kernelType=1)


def postprocess(c, name):
    count, classes, background = 40, c.pick(2, 5), c.pick(0, 1)
    anchors = np.hstack([c.rng.uniform(0, 1, [count, 2]), c.rng.uniform(0.2, 0.5, [count, 2])])
    deltas = c.rng.normal(size=[1, count, c.pick(4, 6)])
    # Distinct within an anchor, whose equal classes have no defined order, but not between anchors.
    scores = (
        np.stack([c.rng.permutation(32)[: classes + background] for _ in range(count)])[None] / 32
    )

    def tensor(make, values, quant):
        if c.kind == "float":
            return make(values.astype(np.float32))
        return make(
            np.clip(np.round(values / quant.scale) + quant.zero, 0, 255).astype(np.uint8),
            quant,
        )

    inputs = [
        tensor(c.input, deltas, Quant(0.03, 120)),
        tensor(c.input, scores, Quant(1 / 256)),
    ]
    inputs.append(tensor(c.const, anchors, Quant(0.004)))
    regular = c.pick(False, True)
    options = {
        "y_scale": 10.0,
        "x_scale": 8.0,
        "h_scale": 5.0,
        "w_scale": 4,
        "num_classes": classes,
    }
    options.update(
        nms_score_threshold=0.25,
        nms_iou_threshold=0.4,
        use_regular_nms=regular,
        max_detections=6,
    )
    options.update(
        max_classes_per_detection=1 if regular else c.pick(1, 2),
        detections_per_class=c.pick(2, 100),
    )
    c.op(name, inputs, [c.out() for _ in range(4)], **options)


FORMS = [
    ("RNN", rnn, "float hybrid"),
    ("UNIDIRECTIONAL_SEQUENCE_RNN", rnn, "float hybrid"),
    ("BIDIRECTIONAL_SEQUENCE_RNN", rnn, "float hybrid"),
    ("SVDF", svdf, "float hybrid int8"),
    ("LSTM", lstm, "float hybrid int8"),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", lstm, "float hybrid int8"),
    ("BIDIRECTIONAL_SEQUENCE_LSTM", lstm, "float hybrid"),
    ("BASIC_LSTM", basic_lstm, "float uint8"),
    ("TFLite_Detection_PostProcess", postprocess, "float uint8"),
]
if importlib.util.find_spec("tflite_micro"):
    FORMS.append(("MICRO_LSTM", micro_lstm, "int8 int16"))


def call(nnref, *arguments):
    """What nnref printed if it failed, or an empty string."""
    done = subprocess.run([nnref, *arguments], capture_output=True, text=True, timeout=60)
    return f"exit {done.returncode}: {done.stdout}{done.stderr}" if done.returncode else ""


def write_dump(folder, tensors):
    folder.mkdir()
    for index, values in tensors.items():
        np.save(folder / f"t{index}.npy", values)
    entries = [{"index": index, "file": f"t{index}.npy"} for index in tensors]
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "tensors": entries}))


def failure_of(nnref, case, folder):
    """Why nnref and its peer disagree, or an empty string."""
    model, theirs, ours = folder / "model.tflite", folder / "theirs", folder / "ours"
    model.write_bytes(case.packed())
    peer = invoke if case.profile == "litert" else invoke_micro
    status, wanted = isolated(peer, model.read_bytes(), list(case.feeds.values()))
    if status != "ok":
        return f"{case.profile}: {status}: {wanted}"
    write_dump(theirs, case.feeds | dict(zip(case.outputs, wanted, strict=True)))

    inputs = [word for index in case.feeds for word in ("-i", theirs / f"t{index}.npy")]
    why = call(nnref, "run", model, *inputs, "--profile", case.profile, "--dump", ours)
    why = why or difference(dumped(ours, case.outputs), wanted)
    return why or call(nnref, "diff", model, theirs)


def difference(outputs, wanted):
    for number, (got, want) in enumerate(zip(outputs, wanted, strict=True)):
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            return f"output {number} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        error = np.abs(got.astype(np.float64) - want)
        allowed = 1e-5 * max(1, np.abs(want).max()) if want.dtype.kind == "f" else 0
        if not (error <= allowed).all():
            wrong = np.sum(~(error <= allowed))
            return f"output {number}: {wrong} of {want.size} differ, by up to {error.max():.3g}"
    return ""


def main(nnref, seed, count="12", only=""):
    failed = played = 0
    for position, (name, make, kinds) in enumerate(FORMS):
        for kind in kinds.split():
            for number in range(int(count)):
                label = f"{name}-{kind}-{number}"
                if not re.search(only, label):
                    continue
                case = Case(kind, [int(seed), position, number])
                make(case, name)
                played += 1
                with tempfile.TemporaryDirectory() as folder:
                    why = failure_of(nnref, case, Path(folder))
                if why:
                    failed += 1
                    print(f"{label}: {why}")
    print(f"{played - failed} passed, {failed} failed")
    return 1 if failed or not played else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
