"""language_litert.py NNREF MODEL WORK: generations of that export on LiteRT, sound and stale."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert import interpreter as litert

nnref, model, work = sys.argv[1], sys.argv[2], Path(sys.argv[3])
PROMPT, STEPS = 8, 4
failures = 0


def run(*words):
    return subprocess.run([nnref, *map(str, words)], capture_output=True, text=True).stdout


def computed_names(signature):
    info = json.loads(run("info", model, "--json", "--signature", signature))
    outputs = [port for layer in info["layers"] for port in layer["outputs"]]
    return {port["name"]: port["index"] for port in (*info["inputs"], *outputs)}


def generate(folder, stale_step=None):
    kernels = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES  # no others take the model
    runtime = litert.Interpreter(
        model, experimental_op_resolver_type=kernels, experimental_preserve_all_tensors=True
    )
    prefill = next(name for name in runtime.get_signature_list() if name != "decode")
    tokens, caches, position = np.random.default_rng(1).integers(0, 128, (1, PROMPT)), {}, 0
    folder.mkdir(parents=True)
    for step in range(STEPS):
        signature = "decode" if step else prefill
        runner = runtime.get_signature_runner(signature)
        feed = {n: np.zeros(p["shape"], p["dtype"]) for n, p in runner.get_input_details().items()}
        feed |= caches | {"tokens": tokens.astype("i")}
        feed["input_pos"] = np.arange(position, position := position + tokens.size, dtype="i")
        results = runner(**feed)
        graph = runner._subgraph_index
        tensors = {n: runtime.get_tensor(k, graph) for n, k in computed_names(signature).items()}
        np.savez(folder / f"{step}.npz", **tensors)
        if step + 1 != stale_step:  # else the host does not swap its buffers
            caches = {name: x for name, x in results.items() if name.startswith("kv_cache")}
        tokens = results["logits"][:, -1].argmax(-1)[None] if step else np.array([[5]])
    return json.loads(run("diff", model, folder, "--json"))


def expect(name, holds, report):
    global failures
    failures += not holds
    print(f"{'ok' if holds else 'FAIL'} {name}: {report['verdict']}: {report['summary']}")


report = generate(work / "sound")
expect("sound", report["verdict"] == "pass" and "prefill" in " ".join(report["notes"]), report)
for step in 1, 3:
    report = generate(work / f"stale{step}", step)
    fault = report["worst_fault"] or {}
    expect(
        f"stale {step}", (fault.get("cause"), fault.get("step")) == ("stale-state", step), report
    )
sys.exit(failures > 0)
