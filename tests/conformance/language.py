"""language.py NNREF SHARED WORK SEED: each case is a generation, and what diff has to say of it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

nnref, shared, work, seed = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
sys.path.insert(0, str(shared / "tools"))
import decoder_steps  # noqa: E402
import onnx  # noqa: E402
import onnxruntime as ort  # noqa: E402

PROMPT, STEPS, BLOCK = 12, 5, seed % 4
ATTENTION = 9 + 11 * BLOCK
KEY, VALUE = (f"past_key_values.{BLOCK}.{part}" for part in ("key", "value"))
failures = []


def generate(name, *flags):
    sys.argv = ["", str(work / name), "--seed", str(seed), *flags]
    decoder_steps.main()
    return work / name


def run(*words):
    return subprocess.run([nnref, *map(str, words)], capture_output=True, text=True)


def diff(folder, steps="steps"):
    done = run("diff", folder / "model.onnx", folder / steps, "--json")
    return json.loads(done.stdout) if done.stdout else {"verdict": None, "summary": done.stderr}


def expect(name, report, verdict, says="", **fault):
    found = [report.get(which) or {} for which in ("worst_fault", "first_fault")]
    if (
        report["verdict"] != verdict
        or says not in report["summary"] + " ".join(report.get("notes", []))
        or any(f.get(key) != value for f in found for key, value in fault.items())
    ):
        failures.append(name)
        print(f"FAIL {name}: {report['verdict']}: {report['summary']}")


def host(folder, name, change=lambda step, feed: None, room=0, model=None):
    """A generation in which `change` may spoil each step's inputs. With `room`, past and present
    share buffers of that length, which start as garbage."""
    model, rng = model or onnx.load(folder / "model.onnx"), np.random.default_rng(seed)
    known = {output.name for output in model.graph.output}
    names = [n for node in model.graph.node for n in node.output if n and n not in known]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    session = ort.InferenceSession(model.SerializeToString())
    past = {p.name: np.full((1, 2, room, 32), np.nan, "f") for p in session.get_inputs()[2:]}
    ids = rng.integers(0, 512, (1, PROMPT))
    (folder / name).mkdir()
    for step in range(STEPS):
        feed = {"input_ids": ids, "attention_mask": np.ones((1, PROMPT + step), np.int64), **past}
        change(step, feed)
        binding = session.io_binding()
        buffers = {n: ort.OrtValue.ortvalue_from_numpy(x.copy()) for n, x in feed.items()}
        for port, buffer in buffers.items():
            binding.bind_ortvalue_input(port, buffer)
        outputs = [output.name for output in session.get_outputs()]
        for port in outputs:
            if room and port.startswith("present"):
                binding.bind_ortvalue_output(
                    port, buffers[port.replace("present", "past_key_values")]
                )
            else:
                binding.bind_output(port)
        session.run_with_iobinding(binding)
        results = dict(zip(outputs, binding.copy_outputs_to_cpu(), strict=True))
        np.savez(folder / name / f"{step}.npz", **feed, **results)
        past = {port: results[port.replace("past_key_values", "present")] for port in past}
        ids = results["logits"][:, -1:].argmax(-1)
    return diff(folder, name)


def in_step(wanted, change):
    return lambda step, feed: step == wanted and change(feed)


def swap(feed):
    feed[KEY], feed[VALUE] = feed[VALUE], feed[KEY]


def nudge(feed):
    feed[VALUE][0, 1, 5, 7] *= 1.01


def shorten(feed):
    feed.update({name: x[:, :, :-1] for name, x in feed.items() if name.startswith("past")})
    feed["attention_mask"] = feed["attention_mask"][:, :-1]


def narrow(step, feed):
    feed.update({n: x.astype("e").astype("f") for n, x in feed.items() if n.startswith("past")})


def shorten_the_rest(step, feed):
    if step == 3:
        shorten(feed)
    elif step > 3:
        feed["attention_mask"] = feed["attention_mask"][:, :-1]


def log_softmax(logits):
    shifted = logits.astype(float) - logits.max()
    return shifted - np.log(np.exp(shifted).sum())


def check_effect(sound, faulty):
    """Up to the bug both generations are the same, so the sound one has the right logits."""
    right, wrong = (np.load(f / "steps/4.npz")["logits"][0, -1] for f in (sound, faulty))
    p, q = log_softmax(right), log_softmax(wrong)
    effect = diff(faulty)["worst_fault"]["effect"]
    if (effect["right_token"], effect["token"]) != (
        right.argmax(),
        wrong.argmax(),
    ) or not np.isclose(effect["kl_divergence"], np.exp(p) @ (p - q), rtol=0.01):
        failures.append("effect")
        print(f"FAIL effect: {effect}")


sound = generate("sound")
expect("sound", diff(sound), "pass", "all 6 steps")
expect("float16", diff(generate("half", "--dtype", "float16")), "pass")
level = ("--accuracy-level", "4")
expect("level 4", diff(generate("int8", *level)), "pass", "int8 activations in blocks")
for bug in decoder_steps.BUGS:
    truth = json.loads((generate(bug, "--bug", bug) / "truth.json").read_text())
    del truth["seconds"]
    expect(bug, diff(work / bug), "fail", **truth)
check_effect(sound, work / "stale-cache")
files = work / "window/model.onnx", work / "window/steps"
if len({run("diff", *files, "--json", "--threads", count).stdout for count in (1, 3)}) > 1:
    failures.append("threads")
    print("FAIL threads: the report depends on their number")


def check_small_fault(folder):
    """One scale in the device's copy of the model is 1% off, which int8's noise would hide."""
    model = onnx.load(folder / "model.onnx")
    scales = next(
        t for t in model.graph.initializer if t.name == model.graph.node[ATTENTION + 1].input[2]
    )
    values = onnx.numpy_helper.to_array(scales).copy()
    values[7, 1] *= 1.01
    scales.CopyFrom(onnx.numpy_helper.from_array(values, scales.name))
    expect("one scale", host(folder, "scale", model=model), "fail", op=ATTENTION + 1)


def check_packing(folder):
    model = onnx.load(folder / "model.onnx")
    name = model.graph.node[ATTENTION + 1].input[1]
    codes = next(t for t in model.graph.initializer if t.name == name)
    values = onnx.numpy_helper.to_array(codes)
    codes.CopyFrom(onnx.numpy_helper.from_array(values << 4 | values >> 4, name))
    report = host(folder, "nibbles", model=model)
    expect("nibbles", report, "fail", op=ATTENTION + 1, cause="weights-packing")


def check_ranking(folder):
    """The float form has each 4-bit matrix's own values, and in one of them noise as well."""
    model, rng = onnx.load(folder / "model.onnx"), np.random.default_rng(seed)
    constants = {t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer}
    for op, node in enumerate(model.graph.node):
        if node.op_type != "MatMulNBits":
            continue
        codes, scales = (constants[name] for name in node.input[1:])
        nibbles = np.stack([codes & 15, codes >> 4], -1).reshape(*scales.shape, 32)
        weights = ((nibbles - np.float32(8)) * scales[..., None]).reshape(len(codes), -1).T
        weights = weights + (op == ATTENTION + 3) * weights.std() / 10 * rng.standard_normal(
            weights.shape, "f"
        )
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, f"float{op}"))
        node.CopyFrom(onnx.helper.make_node("MatMul", [node.input[0], f"float{op}"], node.output))
    onnx.save(model, folder / "float.onnx")
    dump = np.load(folder / "steps/0.npz")
    (folder / "inputs").mkdir()
    np.savez(folder / "inputs/0.npz", **{i.name: dump[i.name] for i in model.graph.input})
    models = folder / "float.onnx", folder / "model.onnx"
    report = json.loads(run("compare", *models, "--inputs", folder / "inputs", "--json").stdout)
    first = report["ranking"][0]
    if first["op"] != ATTENTION + 3 or first["share"] < 0.99:
        failures.append("ranking")
        print(f"FAIL ranking: {first}")


check_small_fault(work / "int8")
check_packing(work / "int8")
check_ranking(sound)
stale = {"cause": "stale-state", "op": ATTENTION}
expect("shared buffer", host(sound, "shared", room=24), "pass")
expect("one value", host(sound, "nudged", in_step(2, nudge), 24), "fail", "position 5", **stale)
expect("swapped", host(sound, "swapped", in_step(1, swap)), "fail", VALUE, step=1, **stale)
expect("float16 cache", host(sound, "narrow", narrow), "pass", "rounded to float16")
report = host(sound, "short", shorten_the_rest)
expect("short cache", report, "fail", "13 positions where that step wrote 14", step=3)

parts = [work / f"{k}.shard" for k in (1, 2, 3)]
for k, part in enumerate(parts, 1):
    folder = work / "stale-cache"
    run("diff", folder / "model.onnx", folder / "steps", "--shard", f"{k}/3", "-o", part)
expect("shards", json.loads(run("merge", *parts, "--json").stdout), "fail", step=4, **stale)

cut = Path(shutil.copytree(sound / "steps", sound / "cut"))
dump = dict(np.load(cut / "2.npz"))
np.savez(cut / "2.npz", **dump | {KEY: dump[KEY][:, :, 1:]})
expect("cut cache", diff(sound, "cut"), "fail", "wrong length", step=2, **stale)
(sound / "steps/3.npz").unlink()
expect("missing step", diff(sound), "incomplete", "step 3 is missing")
with (sound / "model.data").open("r+b") as data:
    data.truncate(100_000)
expect("short data", diff(sound), None, '"model.data" is truncated')
(sound / "model.data").unlink()
expect("no data", diff(sound), None, "model.data: No such file")

print(f"seed {seed}: {len(failures)} failed")
sys.exit(bool(failures))
