"""The node cases of the installed onnx package, and their files."""

import warnings

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case import node


def node_cases():
    with warnings.catch_warnings(action="ignore"):
        return node.collect_testcases(None)


def values_of(case):
    return [value for inputs, outputs in case.data_sets for value in (*inputs, *outputs)]


def is_array(value):
    return isinstance(value, np.ndarray | np.generic)


def as_array(value):
    return (
        numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
    )


def as_message(value):
    if is_array(value):
        return numpy_helper.from_array(np.asarray(value))
    if isinstance(value, list):
        return numpy_helper.from_list(value)
    return numpy_helper.from_optional(None) if value is None else value


def write_case(model, inputs, folder):
    """Writes model.onnx and a file for each input, and returns those by name."""
    onnx.save(model, folder / "model.onnx")
    files = {x.name: folder / f"input_{k}.pb" for k, x in enumerate(model.graph.input)}
    for file, value in zip(files.values(), inputs, strict=True):
        file.write_bytes(as_message(value).SerializeToString())
    return files
