"""Audits the options of every builtin that nnref has against the schema of the installed LiteRT.

    tflite_options.py NNREF SEED [ONLY]

With every default written out, a model must give LiteRT's result. With any one field changed, it
must give LiteRT's result or be refused. With a field that the schema lacks, it must be refused.
"""

import collections
import copy
import re
import sys
import tempfile
from pathlib import Path

import flatbuffers
import numpy as np
import op_recipes
import tflite_recipes
from onnx_running import Refusal, call
from tflite_build import Graph, Quant, invoke, isolated
from tflite_recipes import Draw, schema
from tflite_running import difference, generator, run_litert, run_nnref

# Alone they give no numbers to compare, so only their tables' lengths are held against the schema.
WITHOUT_RECIPE = {"CALL_ONCE": "CallOnce", "VAR_HANDLE": "VarHandle", "MULTINOMIAL": "Random"}
WITHOUT_RECIPE |= {"READ_VARIABLE": "ReadVariable", "ASSIGN_VARIABLE": "AssignVariable"}
WITHOUT_RECIPE |= {"DENSIFY": "Densify"}
# docs/operations.md lists these faults of LiteRT.
LITERT_ERRS = re.compile(
    r"STRIDED_SLICE (ellipsisMask|shrinkAxisMask|offset) |.*LSTM fusedActivationFunction 0"
    r"|(?!.*(LSTM|RNN|SVDF)).* fusedActivationFunction 4"
)
WEIGHTED = re.compile("FULLY_CONNECTED|BATCH_MATMUL|.*RNN|.*LSTM|SVDF")


class Newer:
    """A table of options with one more field than the schema has. It stands in for the builder."""

    def __init__(self, known):
        self.known, self.builder = known, None

    def __getattr__(self, name):
        return getattr(self.builder, name)

    def Pack(self, builder):
        self.builder = builder
        return self.known.Pack(self)

    def StartObject(self, fields):
        self.builder.StartObject(fields + 1)
        self.builder.PrependInt32Slot(fields, 1, 0)


def union_of(model):
    op = model.subgraphs[0].operators[-1]
    return op, "builtinOptions2" if op.builtinOptions2Type else "builtinOptions"


def packed(model, with_defaults=False):
    builder = flatbuffers.Builder()
    builder.ForceDefaults(with_defaults)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def refusal_of(nnref, model, path):
    path.write_bytes(packed(model))
    try:
        call(nnref, "run", path, "--random", 1)
    except Refusal as refusal:
        return str(refusal)
    return ""


def bare_model(name, table=""):
    graph = Graph()
    graph.op(name, [graph.input(np.zeros(2, "f"))], [graph.tensor([2], "float32")], table)
    return graph.model()


def takes_a_newer_field(nnref, model, path):
    op, union = union_of(model)
    setattr(op, union, Newer(getattr(op, union)))
    return "newer than" not in refusal_of(nnref, model, path)


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | np.integer):
        return sorted({0, 1, 2, 4, int(value) + 1} - {value})
    if isinstance(value, float):
        return [value / 2 + 0.25]
    if isinstance(value, str):
        return [value + "x"]
    values = [] if value is None else list(value)
    return [[values[0] + 1, *values[1:]], values[::-1]] if values else [[1]]


def with_byte_weights(case):
    """The float case with its constant matrices in int8, which makes it one of dynamic range."""
    for tensor in case.tensors:
        if tensor.data is not None and tensor.dtype == "float32" and tensor.data.ndim >= 2:
            tensor.quant = Quant(float(np.abs(tensor.data).max()) / 127)
            tensor.dtype, tensor.data = "int8", np.int8(np.round(tensor.data / tensor.quant.scale))
    if case.name == "FULLY_CONNECTED":
        case.ops[0].options["keepNumDims"] = False


def cases_of(name, seed):
    """A case that LiteRT runs in each kind of arithmetic."""
    own = name not in op_recipes.RECIPES
    draw, dtypes = (tflite_recipes if own else op_recipes).RECIPES[name][:2]
    # In int16, LiteRT's DIV makes 1 of some zeros: its fault with tiny quotients.
    kinds = [dtypes[0], *["int16"] * (not own and "int16" in dtypes and name != "DIV")]
    for kind in kinds + ["hybrid"] * bool(WEIGHTED.fullmatch(name)):
        for number in range(8):
            dtype, rng = kind.replace("hybrid", "float32"), generator(seed, name, kind, number)
            case = (Draw if own else op_recipes.Case)(name, dtype, "ties", rng)
            draw(case)
            if kind == "hybrid":
                with_byte_weights(case)
            if case.ops[-1].table and litert_result(case, case.model()) is not None:
                yield kind, case
                break


def litert_result(case, model):
    feeds = list(case.feeds.values())
    if case.name != "LOCAL_RESPONSE_NORMALIZATION":
        return run_litert(packed(model), feeds)
    status, result = isolated(invoke, packed(model), feeds, "optimized")  # the reference is wrong
    return result if status == "ok" else None


def litert_repeats_it(case, model):
    """Its fault in a time-major BIDIRECTIONAL_SEQUENCE_RNN of dynamic range."""
    is_hybrid = any(tensor.dtype == "int8" for tensor in case.tensors)
    options = getattr(*union_of(model))
    return case.name == "BIDIRECTIONAL_SEQUENCE_RNN" and is_hybrid and options.timeMajor


def outcome(nnref, case, model, path, with_defaults=False):
    """One of "agrees", "refused" and "unrun", or what differs. Also LiteRT's result."""
    expected = None if litert_repeats_it(case, model) else litert_result(case, model)
    if expected is None or not all(np.isfinite(y).all() for y in expected):
        return "unrun", None
    for index, value in zip(case.outputs, expected, strict=True):
        model.subgraphs[0].tensors[index].shape = value.shape
    path.write_bytes(packed(model, with_defaults))
    try:
        return difference(run_nnref(nnref, path, case), expected) or "agrees", expected
    except Refusal:
        return "refused", expected


def audit(nnref, case, path, counts):
    """Yields what is wrong."""
    plain = case.model()
    op, union = union_of(plain)
    fields = vars(getattr(op, union))
    written = copy.deepcopy(plain)
    for field in (field for field, value in fields.items() if value is None):
        setattr(getattr(union_of(written)[0], union), field, [])
    found, before = outcome(nnref, case, written, path, with_defaults=True)
    if found not in ("agrees", "unrun"):
        yield f"with its defaults written out: {found}"
    if takes_a_newer_field(nnref, copy.deepcopy(plain), path):
        yield "it takes a field that the schema lacks"

    for field, value in ((f, v) for f in fields for v in other_values(fields[f])):
        changed = copy.deepcopy(plain)
        setattr(getattr(union_of(changed)[0], union), field, value)
        found, after = outcome(nnref, case, changed, path)
        counts["fields"].add((case.name, field))
        if before and after and difference(after, before):
            counts["that changed LiteRT's result"].add((case.name, field))
        if found == "refused":
            counts["that nnref refused at some value"].add((case.name, field))
        elif found not in ("agrees", "unrun") and not LITERT_ERRS.match(
            f"{case.name} {field} {value}"
        ):
            yield f"with {field} = {value}: {found}"


def main(nnref, seed, only=""):
    problems, counts = [], collections.defaultdict(set)
    names = [name for name in vars(schema.BuiltinOperator) if name.isupper()]
    with tempfile.TemporaryDirectory() as work:
        path = Path(work) / "model.tflite"
        for name in (name for name in names if re.search(only, name)):
            if re.search("does not have this|out of", refusal_of(nnref, bare_model(name), path)):
                continue
            counts["operators"].add(name)
            if name in WITHOUT_RECIPE:
                if takes_a_newer_field(nnref, bare_model(name, WITHOUT_RECIPE[name]), path):
                    problems.append(f"{name}: it takes a field that the schema lacks")
            elif name not in op_recipes.RECIPES | tflite_recipes.RECIPES:
                problems.append(f"{name}: it has no recipe")
            else:
                for kind, case in cases_of(name, seed):
                    problems += [f"{name} {kind}: {p}" for p in audit(nnref, case, path, counts)]
    for problem in problems:
        print("FAIL", problem)
    print(", ".join(f"{len(found)} {what}" for what, found in counts.items()))
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
