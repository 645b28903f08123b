"""language_export.py FOLDER: two blocks of SmolLM2's shape with seeded weights, as LiteRT's
generative exporter writes them: signatures for a prompt and for a step, and int4 in blocks."""

import sys
from pathlib import Path
from types import SimpleNamespace

import torch
from ai_edge_litert import schema_py_generated

# The exporter imports all of TensorFlow for this one module, which LiteRT has too.
sys.modules["tensorflow.lite.python"] = SimpleNamespace(schema_py_generated=schema_py_generated)
from litert_torch.generative.examples.smollm import smollm  # noqa: E402
from litert_torch.generative.utilities import converter, export_config  # noqa: E402

torch.manual_seed(1)
config = smollm.get_fake_model_config_v2()
model = smollm.SmolLM2(config, mask_cache_size=32).eval()
for name, weights in model.named_parameters():
    if "norm" in name:
        torch.nn.init.uniform_(weights, 0.5, 1.5)
folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
converter.convert_to_tflite(
    model, str(folder), "decoder", 8, 32, quantize="dynamic_int4_block32",
    export_config=export_config.ExportConfig(),
)  # fmt: skip
next(folder.glob("decoder*.tflite")).rename(folder / "model.tflite")
