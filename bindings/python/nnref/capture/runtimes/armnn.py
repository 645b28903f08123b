"""Arm NN, through its .tflite parser."""

from __future__ import annotations

import pyarmnn as armnn

from ..backends import Job, Result


def run(job: Job) -> Result:
    device = job.settings.get("device", "CpuRef")
    parser = armnn.ITfLiteParser()
    network = parser.CreateNetworkFromBinaryFile(str(job.model.path))
    sources = [parser.GetNetworkInputBindingInfo(0, port.name) for port in job.model.inputs]
    targets = [parser.GetNetworkOutputBindingInfo(0, port.name) for port in job.model.outputs]

    runtime = armnn.IRuntime(armnn.CreationOptions())
    backends = [armnn.BackendId(name) for name in device.split(",")]
    optimized, remarks = armnn.Optimize(
        network, backends, runtime.GetDeviceSpec(), armnn.OptimizerOptions()
    )
    handle, _ = runtime.LoadNetwork(optimized)
    results = armnn.make_output_tensors(targets)
    runtime.EnqueueWorkload(handle, armnn.make_input_tensors(sources, job.inputs), results)

    present = str(runtime.GetDeviceSpec())
    first = device.partition(",")[0]
    on_cpu = [" ".join(remark.split()) for remark in remarks if "falling back" in remark]
    if first not in present:
        on_cpu = [f"all, as this Arm NN has no {first}"]
    outputs = armnn.workload_tensors_to_ndarray(results)
    return Result(outputs, f"Arm NN {armnn.GetVersion()}, {device}", on_cpu)
