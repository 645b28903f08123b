"""Opens the HTML reports in Chromium: hostile names must stay text, and nothing may run or load."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path

NAME = b"conv3/Relu;conv3/BiasAdd;conv3/Conv2D"
ATTACK = "\"'><img src=x onerror=document.write(6*7)>"
SCRIPT = "<svg onload=alert(1)></title></svg>&lt;"[: len(NAME)].ljust(len(NAME))
TAGS = """html head meta title style body header h1 h2 h3 p dl dt dd code span figure figcaption i
svg text path rect g section b div details summary table tbody tr th td a ul li footer"""


class Page(HTMLParser):
    """The document as Chromium has built it."""

    def __init__(self, path, work):
        super().__init__()
        self.text, self.elements = "", []
        flags = (
            "--headless --disable-gpu --disable-background-networking --disable-component-update"
        )
        command = ["chromium", *flags.split(), f"--user-data-dir={work}/profile", "--dump-dom"]
        # Chromium refuses to start as root with its sandbox.
        command += ["--no-sandbox"] * (os.geteuid() == 0)
        done = subprocess.run([*command, path.as_uri()], capture_output=True, timeout=120)
        assert done.returncode == 0, done.stderr.decode()
        self.feed(done.stdout.decode())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def active_parts(self):
        parts = [tag for tag, _ in self.elements if tag not in TAGS.split()]
        for _, attributes in self.elements:
            parts += [key for key in attributes if key.startswith("on") or key == "src"]
            parts += [v for k, v in attributes.items() if k == "href" and not v.startswith("#")]
        return parts


def with_hostile_name(model, path):
    data = Path("testdata", model).read_bytes()
    assert NAME in data
    path.write_bytes(data.replace(NAME, SCRIPT.encode()))
    return path


def main(nnref, work):
    quantized = with_hostile_name("digits_int8.tflite", work / f"{ATTACK}.tflite")
    dump = Path(shutil.copytree("testdata/dumps/planted", work / f"dump{ATTACK}"))
    tensors = json.loads((dump / "manifest.json").read_text())["tensors"]
    tensors = [{"index": t["index"], "file": t["file"]} for t in tensors]
    (dump / "manifest.json").write_text(json.dumps({"format": 1, "tensors": tensors}))
    pictures = Path(shutil.copytree("testdata/images", work / "pictures"))
    (pictures / f"{ATTACK}.png").write_text("not a picture")

    floating = "testdata/digits_f32.tflite"
    for arguments, status, plots, words in [
        (["diff", quantized, dump], 1, 4, "op 2 pads with 0 instead of -128"),
        (["compare", floating, quantized, "--inputs", pictures], 0, 9, "10 inputs, 1 skipped"),
    ]:
        path = work / f"{arguments[0]}.html"
        done = subprocess.run([nnref, *arguments, "--html", path], capture_output=True)
        assert done.returncode == status, done.stderr.decode()
        page = Page(path, work)
        assert not page.active_parts(), page.active_parts()
        assert words in page.text and ATTACK in page.text and SCRIPT[:8] in page.text
        assert sum(tag == "svg" for tag, _ in page.elements) == plots
        print(f"{arguments[0]}: {plots} plots, and the names stay text")

    # Should escaping ever fail, the page's policy still stops a script, which runs without it.
    marred = path.read_text().replace("<body>", "<body><script>document.write('r'+'an!')</script>")
    for policy, runs in [("Content-Security-Policy", False), ("none", True)]:
        path.write_text(marred.replace("Content-Security-Policy", policy))
        page = Page(path, work)
        assert page.active_parts() == ["script"] and ("ran!" in page.text) == runs
    print("the pages' policy stops scripts")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
