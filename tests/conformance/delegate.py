"""LiteRT with nnref's delegate, against LiteRT's reference kernels alone.

delegate.py DELEGATE MODEL...
"""

import sys
from pathlib import Path

import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

REFERENCE = litert.OpResolverType.BUILTIN_REF


def run(content, delegate=None, resolver=REFERENCE):
    """The outputs for a seeded input, and how many partitions the delegate made."""
    interpreter = litert.Interpreter(
        model_content=content,
        experimental_op_resolver_type=resolver,
        experimental_delegates=[delegate] if delegate else None,
    )
    interpreter.allocate_tensors()
    rng = np.random.default_rng(1)
    for detail in interpreter.get_input_details():
        values = rng.integers(0, 100, detail["shape"])
        if detail["dtype"] == np.float32:
            values = values / 100
        interpreter.set_tensor(detail["index"], values.astype(detail["dtype"]))
    interpreter.invoke()
    outputs = [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]
    return outputs, sum(op["op_name"] == "DELEGATE" for op in interpreter._get_ops_details())


def same(ours, theirs):
    return all(np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True))


def refusal(action):
    try:
        action()
    except (ValueError, RuntimeError) as error:
        return str(error)
    return "accepted"


def with_other_activation(content):
    """The same file, but for one byte in one operator's options."""
    graph = schema.Model.GetRootAs(content, 0).Subgraphs(0)
    for i in range(graph.OperatorsLength()):
        op = graph.Operators(i)
        if op.BuiltinOptionsType() == schema.BuiltinOptions.Conv2DOptions:
            options = op.BuiltinOptions()
            if field := options.Offset(10):
                changed = bytearray(content)
                changed[options.Pos + field] = 2
                return bytes(changed)
    raise AssertionError("no convolution has a fused activation")


def checks(library, path):
    content = path.read_bytes()
    count = schema.Model.GetRootAs(content, 0).Subgraphs(0).OperatorsLength()

    def load(**options):
        return litert.load_delegate(library, {"model": str(path), **options})

    expected, _ = run(content)
    outputs, partitions = run(content, load())
    yield "all layers", same(outputs, expected) and partitions == 1
    outputs, partitions = run(content, load(ops=",".join(map(str, range(0, count, 2)))))
    yield "every second layer", same(outputs, expected) and partitions > 4
    xnnpack, _ = run(content, resolver=litert.OpResolverType.BUILTIN)
    outputs, _ = run(content, load(profile="xnnpack"))
    yield "the xnnpack profile", same(outputs, xnnpack)
    other = with_other_activation(content)
    yield "another model", "another model" in refusal(lambda: run(other, load()))
    yield "a bad option", "only model, ops" in refusal(lambda: load(opz="1"))


def main():
    failed = passed = 0
    for path in map(Path, sys.argv[2:]):
        for name, is_sound in checks(sys.argv[1], path):
            print(f"{'PASS' if is_sound else 'FAIL'} {path.name}: {name}")
            passed, failed = passed + is_sound, failed + (not is_sound)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
