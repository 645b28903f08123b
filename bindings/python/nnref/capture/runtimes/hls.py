"""hls4ml's C simulation of an ONNX model, with every layer traced. It needs only g++."""

from __future__ import annotations

import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import yaml
from hls4ml import converters
from hls4ml.converters.onnx_to_hls import register_onnx_layer_handler
from hls4ml.utils.config import create_config

from ..._errors import Error
from ..backends import Array, Job, Result
from .hls_graph import Design

_DEFAULTS = {"precision": "ap_fixed<16,6>", "io_type": "io_parallel", "backend": "Vitis"}


class _Loader(yaml.SafeLoader):  # type: ignore[misc]
    """A project's file has a tag that would load the model."""


_Loader.add_multi_constructor("", lambda *_: None)


def _read_config(options: dict[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    """The HLSConfig, and the options with what the project's file says of them."""
    if unknown := options.keys() - {"config", *_DEFAULTS}:
        raise Error(
            f'there is no option "{min(unknown)}"; there are config, {", ".join(_DEFAULTS)}'
        )
    if "config" not in options:
        chosen = {**_DEFAULTS, **options}
        return {"Model": {"Precision": chosen["precision"]}}, chosen
    if "precision" in options:
        raise Error("give --option config or --option precision, not both")
    path = Path(options["config"])
    data = path.read_bytes()
    project = json.loads(data) if path.suffix.lower() == ".json" else yaml.load(data, _Loader)
    config = project.get("HLSConfig", project) if isinstance(project, dict) else {}
    if "Precision" not in config.get("Model", {}):
        raise Error(f'{path}: it is no hls4ml configuration with a "Model" and its "Precision"')
    keys = {"io_type": "IOType", "backend": "Backend"}
    stated = {key: project[name] for key, name in keys.items() if name in project}
    return config, {**_DEFAULTS, **stated, **options}


def _states_a_type(settings: dict[str, Any]) -> bool:
    precision = settings.get("Precision", {})
    types = precision.values() if isinstance(precision, dict) else [precision]
    return any(each != "auto" for each in types)


def _renamed(config: dict[str, Any], design: Design) -> dict[str, Any]:
    layers = {name: {"Precision": "auto"} for name in design.added}
    for name, settings in config.get("LayerName", {}).items():
        if known := design.names.get(str(name).lower()):
            layers[known] = settings
        elif _states_a_type(settings):
            raise Error(f'the configuration has types for "{name}", and no layer has that name')
    return {**config, "Model": {"ReuseFactor": 1, **config["Model"]}, "LayerName": layers}


def _convert(design: Design, config: dict[str, Any], options: dict[str, str], folder: Path) -> Any:
    def parse_gemm(node: onnx.NodeProto, inputs: list[str], *_: object) -> dict[str, Any]:
        weights, bias = design.dense[node.name]
        names = {"name": node.name, "inputs": inputs, "outputs": list(node.output)}
        sizes = dict(zip(("n_in", "n_out"), weights.shape, strict=True))
        return {"class_name": "Dense", "weight_data": weights, "bias_data": bias, **names, **sizes}

    register_onnx_layer_handler("Gemm", parse_gemm)
    settings = create_config(str(folder), backend=options["backend"], io_type=options["io_type"])
    settings.update(OnnxModel=design.model, HLSConfig=_renamed(config, design))
    return converters.onnx_to_hls(settings)


def _trace(model: Any, inputs: list[Array]) -> Iterator[tuple[str, Array]]:
    """Each tensor that a layer of hls4ml writes. In float64, which holds its wide types."""
    for layer in model.get_layers():
        layer.set_attr("trace", True)
    wide = [np.ascontiguousarray(x, np.float64) for x in inputs]
    if len(wide) > 1 and len(wide[0]) == 1:  # it takes one sample of several inputs wrongly
        wide = [np.concatenate([x, x]) for x in wide]
    _, traces = model.trace(wide if len(wide) > 1 else wide[0])
    for layer in model.get_layers():
        if layer.name in traces:
            yield layer.outputs[0], traces[layer.name][: len(inputs[0])]


def _to_odd(values: Array) -> Array:
    """As nnref keeps a value that float32 cannot hold, so that a later cast of it is exact."""
    near = values.astype(np.float32)
    other = np.nextafter(near, np.where(values > near, np.inf, -np.inf).astype(np.float32))
    return np.where((near == values) | (near.view(np.uint32) & 1 == 1), near, other)


def run(job: Job) -> Result:
    config, options = _read_config(job.options)
    shapes = {port.name: x.shape for port, x in zip(job.model.inputs, job.inputs, strict=True)}
    design = Design(onnx.load(job.model.path), shapes)
    model = _convert(design, config, options, job.scratch / "project")
    traced = design.tensors(dict(_trace(model, [design.laid_out(x) for x in job.inputs])))
    outputs = [_to_odd(traced[p.name]) if p.name in traced else None for p in job.model.outputs]
    return Result(outputs, f"hls4ml {version('hls4ml')}, C simulation for {options['backend']}")
