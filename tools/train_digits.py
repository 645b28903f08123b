#!/usr/bin/env python3
"""Train the demo's digit classifier on digits that this script draws.

Writes digits_f32.tflite, digits_int8.tflite, labels.txt and images/ to the folder, and prints each
model's accuracy on digits that it was not trained on. Needs tensorflow-cpu 2.19 and pillow.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image, ImageDraw

SIDE = 28
OVERSAMPLING = 4
TRAINING_DIGITS, TEST_DIGITS, CALIBRATION_DIGITS = 8000, 2000, 200
EPOCHS, BATCH = 4, 50
LABELS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
]

Stroke = list[tuple[float, float]]
Weights = dict[str, tuple[tf.Tensor, tf.Tensor]]


def arc(x: float, y: float, width: float, height: float, start: float, end: float) -> Stroke:
    """Part of an ellipse with these radii. Angles are in degrees, anticlockwise from the right."""
    angles = np.radians(np.linspace(start, end, 12))
    return list(zip(x + width * np.cos(angles), y + height * np.sin(angles), strict=True))


# The ways to write each digit, each as a list of pen strokes. x and y run from -1 to 1, y upwards.
STYLES: list[list[list[Stroke]]] = [
    [[arc(0, 0, 0.6, 1, 90, 270) + arc(0, 0, 0.6, 1, 270, 450)]],
    [[[(0, 1), (0, -1)]], [[(-0.4, 0.5), (0.1, 1), (0.1, -1)]]],
    [[[*arc(0, 0.5, 0.55, 0.5, 170, -35), (-0.6, -1), (0.65, -1)]]],
    [[arc(0, 0.52, 0.5, 0.48, 150, -90) + arc(0, -0.48, 0.6, 0.52, 90, -150)]],
    [
        [[(0.3, -1), (0.3, 1), (-0.65, -0.35), (0.7, -0.35)]],
        [[(-0.45, 1), (-0.6, -0.1), (0.65, -0.1)], [(0.35, 0.9), (0.35, -1)]],
    ],
    [[[(0.55, 1), (-0.4, 1), *arc(-0.05, -0.38, 0.62, 0.62, 130, -150)]]],
    [[arc(0.35, -0.3, 0.9, 1.3, 85, 180) + arc(0, -0.45, 0.55, 0.55, 180, 530)]],
    [
        [[(-0.6, 1), (0.6, 1), (-0.15, -1)]],
        [[(-0.6, 1), (0.6, 1), (-0.15, -1)], [(-0.25, 0), (0.6, 0)]],
    ],
    [[arc(0, 0.54, 0.45, 0.46, -90, 270), arc(0, -0.46, 0.58, 0.54, 90, 450)]],
    [
        [arc(0, 0.45, 0.55, 0.55, 350, 0) + arc(-0.35, 0.3, 0.9, 1.3, 0, -95)],
        [[*arc(0, 0.5, 0.52, 0.5, 0, 360), (0.35, -1)]],
    ],
]

SHAPES = {
    "conv1": (3, 3, 1, 8),
    "conv2": (3, 3, 8, 16),
    "conv3": (3, 3, 16, 16),
    "conv4": (3, 3, 16, 16),
    "conv5": (3, 3, 16, 24),
    "logits": (4 * 4 * 24, len(LABELS)),
}


def draw(digit: int, rng: np.random.Generator) -> np.ndarray:
    """A light digit on black, slanted, bent and shifted at random, as uint8 pixels."""
    side = SIDE * OVERSAMPLING
    picture = Image.new("L", (side, side))
    pen = ImageDraw.Draw(picture)
    slant = np.diag([0.33, -0.33]) + rng.normal(0, [[0.045, 0.03], [0.06, 0.025]])
    bend, centre = rng.normal(0, 1.3, (2, 2)), rng.normal(0.5, 0.035, 2)
    phase, ink = rng.uniform(0, 2 * np.pi, 2), int(rng.integers(170, 256))
    width = int(rng.uniform(1.3, 3.2) * OVERSAMPLING)
    for stroke in STYLES[digit][rng.integers(len(STYLES[digit]))]:
        points = np.array(stroke) + rng.normal(0, 0.025, (len(stroke), 2))
        points += 0.13 * np.sin(points @ bend + phase)
        pixels = (points @ slant + centre) * side
        pen.line(pixels.ravel().tolist(), fill=ink, width=width, joint="curve")
    grey = np.asarray(picture.reduce(OVERSAMPLING)) + rng.normal(
        0, rng.uniform(0, 10), (SIDE, SIDE)
    )
    return np.asarray(np.rint(grey).clip(0, 255), np.uint8)


def draw_many(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pictures as [count, 28, 28, 1] in 0..1, and their digits, which run 0 to 9 in turn."""
    digits = np.arange(count) % len(LABELS)
    pictures = np.stack([draw(int(digit), rng) for digit in digits])
    return pictures[..., None].astype(np.float32) / 255, digits


def network(weights: Weights, pictures: tf.Tensor) -> tf.Tensor:
    def convolve(name: str, x: tf.Tensor, stride: int = 1, relu: bool = True) -> tf.Tensor:
        kernel, bias = weights[name]
        with tf.name_scope(name):
            y = tf.nn.bias_add(tf.nn.conv2d(x, kernel, stride, "SAME"), bias)
            return tf.nn.relu(y) if relu else y

    x = convolve("conv2", convolve("conv1", pictures), stride=2)
    x = tf.nn.relu(x + convolve("conv4", convolve("conv3", x), relu=False), name="residual")
    x = convolve("conv5", tf.nn.max_pool2d(x, 2, 2, "VALID", name="pool"), stride=2)
    kernel, bias = weights["logits"]
    flat = tf.reshape(x, [-1, kernel.shape[0]], name="flatten")
    return tf.nn.bias_add(flat @ kernel, bias, name="logits")


def train(pictures: np.ndarray, digits: np.ndarray, rng: np.random.Generator) -> Weights:
    weights = {
        name: (
            tf.Variable(rng.normal(0, np.sqrt(2 / np.prod(shape[:-1])), shape), dtype=tf.float32),
            tf.Variable(tf.zeros(shape[-1])),
        )
        for name, shape in SHAPES.items()
    }
    variables = [variable for pair in weights.values() for variable in pair]
    steps = EPOCHS * len(digits) // BATCH
    optimizer = tf.keras.optimizers.Adam(tf.keras.optimizers.schedules.CosineDecay(0.004, steps))

    def learn(batch: tf.Tensor, answers: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            logits = network(weights, batch)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(answers, logits))
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))

    step = tf.function(learn)
    for _ in range(EPOCHS):
        for chosen in rng.permutation(len(digits)).reshape(-1, BATCH):
            step(pictures[chosen], digits[chosen])
    return {
        name: (tf.constant(kernel), tf.constant(bias)) for name, (kernel, bias) in weights.items()
    }


def convert(weights: Weights, calibration: np.ndarray | None) -> bytes:
    """The network as a .tflite file: int8 throughout if there are calibration pictures."""

    def classify(image: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"scores": tf.nn.softmax(network(weights, image))}

    def samples() -> Iterator[list[np.ndarray]]:
        assert calibration is not None
        return ([picture[None]] for picture in calibration)

    module = tf.Module()
    module.classify = tf.function(classify)
    function = module.classify.get_concrete_function(
        tf.TensorSpec([1, SIDE, SIDE, 1], name="image")
    )
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], module)
    if calibration is not None:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = samples
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def count_right(model: bytes, pictures: np.ndarray, digits: np.ndarray) -> int:
    interpreter = tf.lite.Interpreter(model_content=model)
    interpreter.allocate_tensors()
    (image,), (scores,) = (
        interpreter.get_input_details(),
        interpreter.get_output_details(),
    )
    scale, zero_point = image["quantization"]
    if scale:
        pictures = np.rint(pictures / scale + zero_point).clip(-128, 127).astype(np.int8)
    right = 0
    for picture, digit in zip(pictures, digits, strict=True):
        interpreter.set_tensor(image["index"], picture[None])
        interpreter.invoke()
        right += int(interpreter.get_tensor(scores["index"]).argmax() == digit)
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files go, such as testdata")
    folder = parser.parse_args().folder

    rng = np.random.default_rng(1)
    pictures, digits = draw_many(TRAINING_DIGITS, rng)
    test_pictures, test_digits = draw_many(TEST_DIGITS, rng)
    weights = train(pictures, digits, rng)
    models = {
        "digits_f32.tflite": convert(weights, None),
        "digits_int8.tflite": convert(weights, pictures[:CALIBRATION_DIGITS]),
    }

    (folder / "images").mkdir(parents=True, exist_ok=True)
    (folder / "labels.txt").write_text("\n".join(LABELS) + "\n")
    for digit, picture in enumerate(test_pictures[: len(LABELS)]):
        pixels = np.rint(255 * picture[..., 0]).astype(np.uint8)
        Image.fromarray(pixels).save(folder / "images" / f"{digit}.png")
    for name, model in models.items():
        (folder / name).write_bytes(model)
        print(f"{name}: {count_right(model, test_pictures, test_digits)} of {TEST_DIGITS} right")


if __name__ == "__main__":
    main()
