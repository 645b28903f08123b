"""Expected values come from the dumps in testdata/, which LiteRT computed."""

import json
from pathlib import Path

import numpy as np
import pytest

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"


def load_dump(folder, key="index"):
    entries = json.loads((folder / "manifest.json").read_text())["tensors"]
    return {entry[key]: np.load(folder / entry["file"]) for entry in entries}


@pytest.fixture
def testdata():
    return TESTDATA


@pytest.fixture
def int8():
    return TESTDATA / "digits_int8.tflite"


@pytest.fixture
def sound():
    return load_dump(TESTDATA / "dumps" / "xnnpack")


@pytest.fixture
def planted():
    """Op 2 pads with the stored value 0."""
    return load_dump(TESTDATA / "dumps" / "planted")
