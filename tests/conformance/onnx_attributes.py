"""Goes through every attribute of every operator that nnref has, in each version of ONNX's and
ONNX Runtime's schemas.

    onnx_attributes.py NNREF SEED [ONLY]

It starts from the node cases and the single operators of the other scripts. An attribute at its
default must change nothing. At any other value nnref must refuse the model, or give what ONNX
Runtime or ONNX's own evaluator gives; and it must not stay unmoved where one of them moves.
"""

import collections
import re
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx_fused
import onnx_kernels
import onnx_operators
from onnx import AttributeProto, helper
from onnx.reference import ReferenceEvaluator
from onnx_node_cases import is_array, node_cases, values_of, write_case
from onnx_running import Refusal, distance, run_nnref, run_runtime
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

OLDEST_OPSET, BASES_OF_AN_OPERATOR, MOST_ELEMENTS = 7, 4, 4000
FRONT_END = Path(__file__).parents[2] / "interp" / "onnx"

# Results that no schema fixes.
OPEN = {
    "Multinomial": "each runtime has its own generator",
    "TopK.sorted": "any order serves where it is 0",
    "BlackmanWindow.output_datatype": "the last bit decides whether its peak is truncated to 0",
    "GroupQueryAttention.qk_output": "it is about an output that nnref refuses",
    "Scan.directions": "nnref refuses the Scan of opset 8",
}


@dataclass
class Attribute:
    name: str
    kind: int
    default: AttributeProto | None
    description: str


def stated_default(name, kind, given, description):
    """ONNX Runtime gives most defaults only in words."""
    if given.type:
        return helper.make_attribute(name, helper.get_attribute_value(given), attr_type=kind)
    found = re.search(r"[Dd]efault(?: value)? is (-?\d[\d.e-]*?)f?[.,]?(?:\s|$)", description)
    if not found or kind not in (AttributeProto.INT, AttributeProto.FLOAT):
        return None
    return helper.make_attribute(name, (int if kind == AttributeProto.INT else float)(found[1]))


def all_schemas():
    """The attributes by domain and operator, and then by the version that brought them."""
    schemas = collections.defaultdict(dict)
    own = [s for s in get_all_operator_schema() if not onnx.defs.has(s.name, s.domain)]
    for s in [*own, *onnx.defs.get_all_schemas_with_history()]:
        attributes = schemas[s.domain, s.name][s.since_version] = []
        for a in s.attributes.values():
            given = AttributeProto.FromString(a._default_value)
            default = stated_default(a.name, int(a.type), given, a.description)
            attributes.append(Attribute(a.name, int(a.type), default, a.description))
    return schemas


def rows():
    text = "".join(file.read_text() for file in FRONT_END.rglob("*.c"))
    names = re.findall(r'^    \{"([\w.:]+)", (?:&nn_op_|NULL)', text, re.MULTILINE)
    return sorted({tuple(name.rpartition(":")[::2]) for name in names})


def further_cases():
    """For attributes that the other scripts' cases do not reach."""
    case, x = onnx_operators.case, onnx_operators.reals(1, 1, 2, 3)
    yield case("Cast", 25, 9 * abs(x), to=6)  # ONNX leaves a float that is out of range open
    yield case("CastLike", 25, 9 * x, np.int32([0]))
    yield case("LayerNormalization", 17, x, x[0, 0, 0], outputs="ym", stash_type=1)
    yield case("Upsample", 7, x, scales=[1.0, 1.0, 2.0, 2.0])
    yield case("com.microsoft:Trilu", 17, x)


def all_bases():
    """Models of one node, with their inputs, by domain and operator."""
    bases = collections.defaultdict(list)
    families = *onnx_operators.FAMILIES, *onnx_kernels.FAMILIES, *onnx_fused.FAMILIES, further_cases
    for c in (c for family in families for c in family()):
        model, feeds = onnx_operators.build(c, False)
        bases[model.graph.node[0].domain, model.graph.node[0].op_type].append((model, feeds))
    for c in node_cases():
        graph = c.model.graph
        is_small = all(
            is_array(x) and x.dtype.kind in "fiub" and x.size <= MOST_ELEMENTS for x in values_of(c)
        )
        if len(graph.node) == 1 and is_small:
            feeds = {
                x.name: np.asarray(v) for x, v in zip(graph.input, c.data_sets[0][0], strict=True)
            }
            for y in graph.output:
                y.ClearField("type")
            bases[graph.node[0].domain, graph.node[0].op_type].append((c.model, feeds))
    return bases


def most_varied(bases):
    """Those that add the most attributes, opsets and inputs to the ones before them."""

    def traits(base):
        node = base[0].graph.node[0]
        found = {a.name for a in node.attribute} | {("opset", base[0].opset_import[0].version)}
        return found | {("input", k) for k, name in enumerate(node.input) if name}

    seen, left = set(), [b for b in bases if all(x.dtype != np.float16 for x in b[1].values())]
    while left:
        best = max(range(len(left)), key=lambda k: len(traits(left[k]) - seen))
        if not traits(left[best]) - seen and len(bases) - len(left) >= BASES_OF_AN_OPERATOR:
            return
        seen |= traits(left[best])
        yield left.pop(best)


def changed(model, attribute=None, opset=None):
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    node = copy.graph.node[0]
    if attribute:
        others = [a for a in node.attribute if a.name != attribute.name]
        node.ClearField("attribute")
        node.attribute.extend([*others, attribute])
    for entry in copy.opset_import:
        entry.version = opset if opset and entry.domain == node.domain else entry.version
    return copy


def other_values(a, node, feeds):
    given = next((x for x in node.attribute if x.name == a.name), a.default)
    now = helper.get_attribute_value(given) if given else None
    rank = next(iter(feeds.values())).ndim if feeds else 1
    if a.kind == AttributeProto.INT:
        is_type = re.search(r"type|precision|^to$", a.name)
        values = [1, 2, 6, 11] if is_type else [0, 1, 2, *[-1] * ("axis" in a.name)]
    elif a.kind == AttributeProto.FLOAT:
        values = [(now or 0) * 0.5 + 0.3]
    elif a.name == "auto_pad":
        values = [b"NOTSET", b"VALID", b"SAME_UPPER", b"SAME_LOWER"]
    elif a.kind == AttributeProto.STRING:
        words = re.findall(r"""["'`](\w+)["'`]|\b([A-Z_]{3,})\b""", a.description)
        values = sorted({"".join(word).encode() for word in words})
    elif a.kind == AttributeProto.INTS and now:
        values = [[*now[:-1], now[-1] + 1], now[::-1]]
    elif a.kind == AttributeProto.INTS:
        values = [[0], [2] * (rank - 2), [1] * 2 * (rank - 2)]
    else:
        values = [[0.5 * x + 0.3 for x in now]] if a.kind == AttributeProto.FLOATS and now else []
    return [helper.make_attribute(a.name, v) for v in values if v != now and v != []]


def by_nnref(nnref, model, feeds):
    with tempfile.TemporaryDirectory() as work:
        files = write_case(model, feeds.values(), Path(work))
        names = [y.name for y in model.graph.output]
        return list(run_nnref(nnref, Path(work) / "model.onnx", files, names).values())


def by_peers(model, feeds):
    """None for each that refuses."""
    peers = (
        lambda: list(run_runtime(model.SerializeToString(), feeds).values()),
        lambda: [np.asarray(y) for y in ReferenceEvaluator(model).run(None, feeds)],
    )
    results = []
    for peer in peers:
        try:
            with warnings.catch_warnings(action="ignore"):
                results.append(peer())
        except Exception:
            results.append(None)
    return results


def agree(a, b, tolerance=1e-4):
    with np.errstate(over="ignore"):
        return b is not None and all(distance(x, y) <= tolerance for x, y in zip(a, b, strict=True))


def pads_dilated_pool(node):
    """For SAME, ONNX Runtime leaves the dilations out of the formula that the schema gives."""
    given = {a.name: helper.get_attribute_value(a) for a in node.attribute}
    is_dilated = max(given.get("dilations", [1])) > 1
    return "Pool" in node.op_type and b"SAME" in given.get("auto_pad", b"") and is_dilated


def has_open_padding(model, feeds):
    """A window that holds no cell, or SAME where a transposed filter is shorter than its stride."""
    node = model.graph.node[0]
    given = {a.name: helper.get_attribute_value(a) for a in node.attribute}
    if node.op_type == "ConvTranspose" and b"SAME" in given.get("auto_pad", b""):
        shapes = {t.name: t.dims for t in model.graph.initializer}
        shapes |= {name: x.shape for name, x in feeds.items()}
        return np.greater(given.get("strides", 1), shapes[node.input[1]][2:]).any()
    sides = zip(given.get("pads", []), 2 * given.get("kernel_shape", []), strict=False)
    return node.op_type == "MaxPool" and any(pad >= size for pad, size in sides)


def is_valid(model):
    context = onnx.checker.C.CheckerContext()
    context.ir_version = model.ir_version
    context.opset_imports = {entry.domain: entry.version for entry in model.opset_import}
    try:
        onnx.checker.check_node(model.graph.node[0], context)
    except onnx.checker.ValidationError:
        return False
    return True


class Audit:
    def __init__(self, nnref):
        self.nnref, self.problems, self.tried, self.models = nnref, [], set(), 0

    def run(self, model, feeds):
        """The results, or the refusal's message."""
        self.models += 1
        try:
            return by_nnref(self.nnref, model, feeds)
        except Refusal as refusal:
            return str(refusal).split("model.onnx: ")[-1]

    def note(self, model, attribute, problem):
        op, value = model.graph.node[0].op_type, helper.get_attribute_value(attribute)
        if op not in OPEN and f"{op}.{attribute.name}" not in OPEN:
            node = helper.printable_node(model.graph.node[0])
            self.problems.append(f"{attribute.name} = {value}: {problem}: {node}")

    def hold_default(self, model, feeds, plain, a):
        results = self.run(changed(model, a.default), feeds)
        if isinstance(results, str) or not agree(results, plain, 0):
            why = results if isinstance(results, str) else "it changes the result"
            self.note(model, a.default, f"that is its default, but {why}")

    def hold_value(self, model, feeds, plain, before, attribute):
        """Returns whether it showed anything."""
        other = changed(model, attribute)
        results = self.run(other, feeds)
        if isinstance(results, str):
            return True
        after = by_peers(other, feeds)
        # A peer that differs from nnref without the change can say nothing of it.
        pairs = [(x, y) for x, y in zip(before, after, strict=True) if y and agree(plain, x)]
        # The evaluator ignores some attributes, so alone and unmoved it is no witness.
        is_unheeded = after[0] is None and all(agree(x, y, 0) for x, y in pairs)
        if is_unheeded or pads_dilated_pool(other.graph.node[0]) or has_open_padding(other, feeds):
            return bool(pairs) and agree(results, plain, 0)
        if pairs and not any(agree(results, y) for _, y in pairs):
            self.note(model, attribute, "the result is no peer's")
        elif agree(results, plain, 0) and any(not agree(x, y) for x, y in pairs):
            self.note(model, attribute, "it is ignored")
        return bool(pairs)

    def hold_base(self, model, feeds, attributes, is_own_opset):
        plain, node = self.run(model, feeds), model.graph.node[0]
        if isinstance(plain, str):
            return
        before, given = by_peers(model, feeds), {a.name for a in node.attribute}
        for a in attributes:
            key = node.domain, node.op_type, a.name
            if a.default and a.name not in given:
                self.hold_default(model, feeds, plain, a)
            if a.name in given and any(agree(plain, x) for x in before):
                self.tried.add(key)
            if is_own_opset or key not in self.tried:
                values = other_values(a, node, feeds)
                if sum(self.hold_value(model, feeds, plain, before, v) for v in values):
                    self.tried.add(key)


def versions_in_use(versions, domain):
    oldest = OLDEST_OPSET if domain == "" else 1
    first = max((v for v in versions if v <= oldest), default=0)
    return {max(v, oldest): versions[v] for v in sorted(versions) if v >= first}


def audit_operator(audit, key, versions, bases):
    left = dict(versions)
    bases = list(most_varied(bases))
    for model, feeds in bases:
        opset = next(entry.version for entry in model.opset_import if entry.domain == key[0])
        version = max((v for v in versions if v <= opset), default=min(versions))
        audit.hold_base(model, feeds, versions[version], True)
        left.pop(version, None)
    for version, attributes in left.items():
        moved = ((changed(model, opset=version), feeds) for model, feeds in bases)
        for model, feeds in [base for base in moved if is_valid(base[0])][:1]:
            audit.hold_base(model, feeds, attributes, False)


def main(nnref, _seed, only=""):
    schemas, bases, audit, wanted = all_schemas(), all_bases(), Audit(nnref), set()
    for key in rows():
        versions = versions_in_use(schemas.get(key, {}), key[0])
        names = {a.name for attributes in versions.values() for a in attributes}
        if names and re.search(only, key[1]):
            wanted |= {(*key, name) for name in names}
            audit_operator(audit, key, versions, bases[key])
    for _, op, name in sorted(wanted - audit.tried):
        if op not in OPEN and f"{op}.{name}" not in OPEN:
            audit.problems.append(f"{op}: no case shows what becomes of its {name}")
    print(*(f"FAIL {problem}\n" for problem in dict.fromkeys(audit.problems)), sep="", end="")
    operators = len({key[:2] for key in wanted})
    print(f"{len(wanted)} attributes of {operators} operators, in {audit.models} models: ", end="")
    print(f"{len(audit.problems)} problems")
    return bool(audit.problems)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
