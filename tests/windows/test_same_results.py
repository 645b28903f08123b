"""nnref.exe and nnref.dll give what Linux gives, byte for byte."""

import shutil
import subprocess

import pytest
from both import NNREF_EXE, ROOT, WINDOWS, differences, run

TESTDATA = ROOT / "testdata"
SEEDS = [path.name for path in sorted((TESTDATA / "seeds").iterdir())]


@pytest.mark.parametrize(
    "command, status",
    [
        ("run digits_int8.tflite -i images/4.png --labels labels.txt --dump out", 0),
        ("run digits_f32.tflite -i images/4.png --precision f16 --threads 2 --dump out", 0),
        ("diff digits_int8.tflite dumps/xnnpack --json", 0),
        ("diff digits_int8.tflite dumps/planted --html out.html", 1),
        ("check digits_rescale_int8.tflite --target nnapi --json", 1),
        ("compare digits_f32.tflite digits_outlier_int8.tflite --inputs images --fix -o m", 0),
        ("expose digits_int8.tflite -o out.tflite", 0),
        ("extract digits_int8.tflite --ops 2 -i images/4.png -o out", 0),
        ("export digits_int8.tflite -i images/4.png -o out --format mem", 0),
        ("info digits_int8.tflite", 0),
        ("ops", 0),
        ("profiles nnapi", 0),
    ],
)
def test_commands(tmp_path, command, status):
    assert differences(TESTDATA, tmp_path / "work", command.split()) == ([], status)


def test_every_family_of_operations(tmp_path):
    commands = [["run", name, "--random", "1", "--dump", f"{name}.dump"] for name in SEEDS]
    assert differences(TESTDATA / "seeds", tmp_path / "work", *commands) == ([], 0)


def test_a_program_links_the_library(tmp_path):
    shutil.copy(WINDOWS / "nnref.dll", tmp_path)
    source = [ROOT / "examples/c/classify.c", f"-I{ROOT}/include", WINDOWS / "nnref.lib"]
    subprocess.run(["x86_64-w64-mingw32-gcc", *source, "-o", tmp_path / "a.exe"], check=True)
    shutil.copy(TESTDATA / "digits_int8.tflite", tmp_path / "m.tflite")
    (tmp_path / "four").write_bytes((TESTDATA / "dumps/xnnpack/t0.npy").read_bytes()[-784:])
    assert run(["wine", "a.exe"], tmp_path, "m.tflite", "four").stdout == "class 4\n"


def test_probe_learns_a_profile(tmp_path):
    shutil.copy(TESTDATA / "digits_int8.tflite", tmp_path / "m.tflite")
    words = "probe --like m.tflite -o p -- nnref runner --profile nnapi"
    assert run(NNREF_EXE, tmp_path, *words.split()).returncode == 0
    dump = "run m.tflite --random 1 --profile nnapi --dump d"
    assert run(NNREF_EXE, tmp_path, *dump.split()).returncode == 0
    judge = "diff m.tflite d --exact --profile p/profile.json"
    assert run(NNREF_EXE, tmp_path, *judge.split()).returncode == 0
