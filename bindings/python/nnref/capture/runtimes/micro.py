"""TensorFlow Lite for Microcontrollers, with its reference kernels."""

from __future__ import annotations

from importlib.metadata import version

from tflite_micro import runtime

from ..backends import Job, Result

# Exposed layers cannot share memory. Pages that stay untouched cost nothing.
_ARENA_BYTES = 1 << 29


def run(job: Job) -> Result:
    interpreter = runtime.Interpreter.from_file(str(job.model.path), arena_size=_ARENA_BYTES)
    for position, values in enumerate(job.inputs):
        interpreter.set_input(values, position)
    interpreter.invoke()
    outputs = [interpreter.get_output(k) for k in range(len(job.model.outputs))]
    return Result(outputs, f"TFLite Micro {version('tflite-micro')}")
