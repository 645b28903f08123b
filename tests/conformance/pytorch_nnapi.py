"""PyTorch's own NNAPI back end, unchanged, on libneuralnetworks.so, against PyTorch's kernels.

pytorch_nnapi.py NNREF, under Debian's Python, with the library on LD_LIBRARY_PATH.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import torch
import torchvision
from torch import nn
from torch.backends._nnapi.prepare import convert_model_to_nnapi

warnings.filterwarnings("ignore")
torch.backends.quantized.engine = "qnnpack"
torch.manual_seed(1)
torch.set_grad_enabled(False)
F = torch.nn.functional


class Lambda(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Addmm(nn.Linear):
    def __init__(self):
        super().__init__(5, 5)

    def forward(self, x):
        return torch.addmm(self.bias, x[:, 0:5], self.weight)


def nhwc(x):
    x = x.contiguous(memory_format=torch.channels_last)
    x.nnapi_nhwc = True
    return x


def quantized(x):
    return torch.quantize_per_tensor(x, 0.03, 128, torch.quint8)


def quantized_module(module, x):
    wrapped = torch.quantization.QuantWrapper(module).eval()
    wrapped.qconfig = torch.quantization.get_default_qconfig("qnnpack")
    torch.quantization.prepare(wrapped, inplace=True)
    wrapped(x)
    torch.quantization.convert(wrapped, inplace=True)
    return wrapped.module, wrapped.quant(x)


def prelu():
    module = nn.PReLU(4)
    module.weight.copy_(torch.tensor([0.1, 0.2, 0.3, 0.4]))
    return module


def image_cases(x):
    q, ops = quantized(x), torch.ops.quantized
    both = {
        "relu": torch.relu,
        "sigmoid": torch.sigmoid,
        "hardtanh": nn.Hardtanh(0.0, 6.0),
        "cat": lambda t: torch.cat([t, t], 1),
        "mean": lambda t: t.mean([2, 3], keepdim=True),
        "max_pool2d": nn.MaxPool2d(3, 2, 1),
        "avg_pool2d": nn.AvgPool2d(2),
        "adaptive_avg_pool2d": nn.AdaptiveAvgPool2d(1),
        "upsample_nearest2d by size": nn.UpsamplingNearest2d(size=(12, 16)),
        "upsample_nearest2d by factor": nn.UpsamplingNearest2d(scale_factor=2.0),
        "detach, to": lambda t: torch.relu(t.detach().to("cpu")),
    }
    for name, function in both.items():
        yield name, function, x
        yield f"quantized {name}", function, q
    yield "add, sub, mul, div", lambda t: (t + t * t - t.sigmoid()) / (t.sigmoid()), x
    yield "dequantize", lambda t: t.dequantize(), q
    yield "quantized add", lambda t: ops.add(t, torch.relu(t), 0.05, 100), q
    yield "quantized add_relu", lambda t: ops.add_relu(t, t, 0.05, 0), q
    yield "quantized mul", lambda t: ops.mul(t, t, 0.05, 0), q
    yield "prelu", nn.PReLU(), x
    convolutions = {
        "conv2d": nn.Conv2d(4, 6, 3, stride=2, padding=1),
        "depthwise conv2d": nn.Conv2d(4, 4, 3, groups=4, bias=False),
        "conv_transpose2d": nn.ConvTranspose2d(4, 3, 2, stride=2),
        "conv2d_relu": nn.intrinsic.ConvReLU2d(nn.Conv2d(4, 6, 1), nn.ReLU()),
    }
    for name, module in convolutions.items():
        yield name, module, x
        yield f"quantized {name}", *quantized_module(module, x)


def cases():
    x, rows = torch.randn(1, 4, 6, 8), torch.randn(2, 8)
    for name, function, value in image_cases(x):
        yield f"{name}, NCHW", function, value
        yield f"{name}, NHWC", function, nhwc(value)
    yield "prelu by channel, NHWC", prelu(), nhwc(x)
    yield "quantize_per_tensor, NHWC", quantized, nhwc(x)
    yield "softmax", lambda t: t.softmax(1), x
    yield "log_softmax", lambda t: t.log_softmax(1), rows
    yield "reshape, size", lambda t: t.reshape(t.size(0), -1), x
    yield "flatten", lambda t: t.flatten(1), x
    yield "unsqueeze", lambda t: t.unsqueeze(1), rows
    yield "slice", lambda t: t[:, 1:3, :, 2:8:2], x
    yield "addmm", Addmm(), rows
    yield "linear", nn.Linear(8, 5), rows
    yield "quantized linear", *quantized_module(nn.Linear(8, 5), rows)


def mobilenet():
    model = torchvision.models.quantization.mobilenet_v2(quantize=False)
    # Random weights give a signal only once the batch norms have seen data.
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
    model.train()(torch.rand(8, 3, 96, 96))
    model.eval().fuse_model()
    model.classifier[0] = nn.Identity()
    return model


def quantize_in_place(model, x):
    model.qconfig = torch.quantization.get_default_qconfig("qnnpack")
    torch.quantization.prepare(model, inplace=True)(x)
    torch.quantization.convert(model, inplace=True)
    quantize, model.quant, model.dequant = model.quant, nn.Identity(), nn.Identity()
    return quantize(x)


def both_results(function, x):
    module = function if isinstance(function, nn.Module) else Lambda(function)
    # PyTorch 1.13's own quantized hardtanh scrambles a channels-last tensor.
    expected = module.eval()(x.contiguous())
    actual = convert_model_to_nnapi(torch.jit.trace(module, x), [x])(x)
    assert actual.shape == expected.shape, f"{actual.shape} is not {expected.shape}"
    return actual, expected


def agrees(function, x):
    """To one step if quantized, else to 1e-4 of the largest magnitude."""
    actual, expected = both_results(function, x)
    if expected.is_quantized:
        gap = (actual.dequantize() - expected.dequantize()).abs().max()
        return gap < 1.5 * expected.q_scale()
    return (actual - expected).abs().max() <= 1e-4 * expected.abs().max()


def convolutions_with_inputs(model, x):
    seen = []
    hooks = [
        module.register_forward_pre_hook(lambda m, inputs: seen.append((m, inputs[0])))
        for module in model.modules()
        if isinstance(module, nn.quantized.Conv2d)
    ]
    model(x)
    for hook in hooks:
        hook.remove()
    return seen


def dump_is_read(nnref, model, x):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NNREF_DUMP"] = folder
        both_results(model, x)
        del os.environ["NNREF_DUMP"]
        dump = Path(folder, "Result_0")
        graph = dump / "model.nnapi"
        commands = [["diff", graph, dump], ["check", graph, "--fail-on", "error"]]
        runs = [subprocess.run([nnref, *c], stdout=subprocess.DEVNULL) for c in commands]
        return all(run.returncode == 0 for run in runs)


def mobilenet_checks(nnref):
    model, x = mobilenet(), torch.rand(1, 3, 96, 96)
    yield "MobileNetV2, NCHW", agrees(model, x)
    yield "MobileNetV2, NHWC", agrees(model, nhwc(x))
    yield "its dump, in diff and check", dump_is_read(nnref, model, x)

    # QNNPACK rounds otherwise than NNAPI, and a whole network magnifies that. So the layers are
    # held to one step on PyTorch's own inputs, and the logits only to a correlation.
    x = nhwc(quantize_in_place(model, x))
    layers = convolutions_with_inputs(model, x)
    is_sound = len(layers) == 52 and all(agrees(layer, nhwc(value)) for layer, value in layers)
    yield "quantized MobileNetV2, each convolution", is_sound
    logits = torch.cat([result.dequantize() for result in both_results(model, x)])
    correlation = float(torch.corrcoef(logits)[0, 1])
    yield f"quantized MobileNetV2, logits correlate at {correlation:.3f}", correlation > 0.9
    yield "its dump, in diff and check", dump_is_read(nnref, model, x)


def main():
    results = [(name, agrees(function, x)) for name, function, x in cases()]
    results += mobilenet_checks(sys.argv[1])
    for name, is_sound in results:
        if not is_sound or "MobileNet" in name:
            print("PASS" if is_sound else "FAIL", name)
    failed = sum(not is_sound for _, is_sound in results)
    print(f"{len(results) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
