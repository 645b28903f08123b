"""Exports timm's vision models and a DETR-like head with seeded weights, as users would.

    export_models.py FOLDER SEED

Writes NAME.onnx with PyTorch's exporter, pictures.npy for calibration, and
hrnet_int8.tflite with LiteRT's converter and quantizer. Needs tools/requirements-exports.txt.
"""

import sys
from pathlib import Path

import litert_torch
import numpy as np
import timm
import torch
from ai_edge_quantizer import quantizer, recipe
from torch import nn

SIDE, PICTURES = 64, 8
# The smallest of each family. The transformers have fewer and narrower blocks than published.
TIMM_MODELS = {
    "hrnet": ("hrnet_w18_small", {}),
    "vit": ("vit_tiny_patch16_224", {"img_size": SIDE, "depth": 4}),
    "swin": (
        "swin_tiny_patch4_window7_224",
        {"img_size": SIDE, "window_size": 4, "embed_dim": 24, "depths": (2, 2, 2, 2)},
    ),
    "convnext": ("convnext_atto", {}),
    "efficientnet": ("efficientnet_b0", {}),
}


class Detector(nn.Module):
    """DETR's parts: sine positions counted over a padding mask, object queries, and two heads."""

    def __init__(self, width=64):
        super().__init__()
        self.backbone = nn.Sequential(
            nn.Conv2d(3, 16, 7, 4, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1), nn.Conv2d(16, width, 1)
        )
        self.transformer = nn.Transformer(width, 4, 2, 2, 2 * width, dropout=0)
        self.queries = nn.Embedding(10, width)
        self.classes = nn.Linear(width, 12)
        self.boxes = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 4))
        self.periods = nn.Buffer(10000 ** (torch.arange(width // 4) / (width // 4)))

    def positions(self, is_picture, axis):
        steps = is_picture.cumsum(axis, dtype=torch.float32)
        angles = (2 * torch.pi * steps / (steps.narrow(axis, -1, 1) + 1e-6))[..., None]
        return torch.stack([(angles / self.periods).sin(), (angles / self.periods).cos()], -1)

    def forward(self, x):
        features = self.backbone(x)
        is_picture = nn.functional.interpolate(x[:, :1], features.shape[-2:])[:, 0] > -1.5
        where = torch.cat([self.positions(is_picture, axis).flatten(3) for axis in (1, 2)], -1)
        tokens = (features.permute(0, 2, 3, 1) + where).flatten(1, 2).transpose(0, 1)
        # A mask of -inf would leave ONNX Runtime's quantizer with infinite scales.
        padding = torch.where(is_picture.flatten(1), 0.0, -20.0)
        queries = self.queries.weight[:, None].expand(-1, x.shape[0], -1)
        found = self.transformer(
            tokens, queries, src_key_padding_mask=padding, memory_key_padding_mask=padding
        ).transpose(0, 1)
        return self.classes(found).softmax(-1), self.boxes(found).sigmoid()


@torch.no_grad()
def as_if_trained(model, pictures):
    """Fresh models have gains of 0 and 1e-6, which would leave whole branches unexercised."""
    for name, values in model.named_parameters():
        if values.ndim == 1:
            values.normal_(0 if name.endswith("bias") else 0.8, 0.1)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
    model.train()(pictures)
    return model.eval()


def export_tflite(model, pictures, folder):
    model = litert_torch.to_channel_last_io(model, args=[0]).eval()
    samples = pictures.permute(0, 2, 3, 1).contiguous()[:, None]
    litert_torch.convert(model, (samples[0],)).export(str(folder / "hrnet_f32.tflite"))
    tool = quantizer.Quantizer(str(folder / "hrnet_f32.tflite"), recipe.static_wi8_ai8())
    ranges = tool.calibrate({"serving_default": [{"args_0": x.numpy()} for x in samples]})
    tool.quantize(ranges).export_model(str(folder / "hrnet_int8.tflite"))


def main(folder, seed):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(int(seed))
    pictures = torch.randn(PICTURES, 3, SIDE, SIDE)
    np.save(folder / "pictures.npy", pictures.numpy())
    models = {
        name: timm.create_model(variant, num_classes=100, **options)
        for name, (variant, options) in TIMM_MODELS.items()
    }
    for name, model in (models | {"detr": Detector()}).items():
        as_if_trained(model, pictures)
        path = folder / f"{name}.onnx"
        torch.onnx.export(model, (pictures[:1],), path, input_names=["x"], verbose=False)
    export_tflite(models["hrnet"], pictures, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
