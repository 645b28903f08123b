"""What the suites of causes share: small ONNX graphs, their command line, and diff's answer."""

import argparse
import contextlib
import json
import subprocess
import tempfile
import zlib
from pathlib import Path

import numpy as np
from onnx import helper, numpy_helper


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("nnref")
    parser.add_argument("seed", nargs="?", type=int, default=1)
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--keep", type=Path, help="a folder that gets each case's files")
    return parser.parse_args()


def generator(seed, name):
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


@contextlib.contextmanager
def folder_of(name, keep):
    if keep:
        (keep / name).mkdir(parents=True, exist_ok=True)
        yield keep / name
    else:
        with tempfile.TemporaryDirectory() as work:
            yield Path(work)


def diff(nnref, model, dump):
    """The report, whose verdict is "refused" where diff gives none."""
    command = [nnref, "diff", model, dump, "--json", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        return {"verdict": "refused", "summary": f"exit {done.returncode}: {done.stderr.strip()}"}
    return json.loads(done.stdout)


class Graph:
    def __init__(self, opset=21):
        self.opset, self.nodes, self.constants, self.feeds = opset, [], [], {}

    def input(self, array):
        name = f"x{len(self.feeds)}"
        self.feeds[name] = array
        return name

    def constant(self, array):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def node(self, kind, inputs, results=1, **attributes):
        """Its outputs' names. An array among the inputs is a constant; `ms.` is com.microsoft."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        outputs = [f"y{len(self.nodes)}{'abcd'[k]}" for k in range(results)]
        domain = "com.microsoft" if kind.startswith("ms.") else ""
        kind = kind.removeprefix("ms.")
        self.nodes.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs

    def save(self, path, outputs):
        """The outputs are arrays by name, or None where their types are left open."""

        def declared(name, array):
            if array is None:
                return helper.make_empty_tensor_value_info(name)
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            return helper.make_tensor_value_info(name, kind, array.shape)

        ends = ([declared(*each) for each in end.items()] for end in (self.feeds, outputs))
        graph = helper.make_graph(self.nodes, "small", *ends, self.constants)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        path.write_bytes(model.SerializeToString())
