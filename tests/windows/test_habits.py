"""What is particular to Windows: its paths, its shells and its open files."""

import json
import os
import pty
import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest
from both import NNREF_EXE, ROOT, files_in, run

DUMP = ["run", "m.tflite", "--random", "1", "--dump"]


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    made = tmp_path_factory.mktemp("Program Files") / "stand in.exe"
    source = ROOT / "tests/windows/stand_in.c"
    subprocess.run(["x86_64-w64-mingw32-gcc", "-municode", source, "-o", made], check=True)
    return made


@pytest.fixture
def work(tmp_path):
    shutil.copy(ROOT / "testdata/digits_int8.tflite", tmp_path / "m.tflite")
    shutil.copytree(ROOT / "testdata/dumps", tmp_path / "dumps")
    return tmp_path


def nnref(work, *words):
    return run(NNREF_EXE, work, *words)


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.mark.parametrize("name", ["модель 数据 🙂", "\\".join(["a" * 100] * 4), "%PATH% & (x)"])
def test_any_folder_can_be_written_and_read(work, name):
    folder = work / name.replace("\\", "/")
    folder.parent.mkdir(parents=True, exist_ok=True)
    for _ in range(2):
        assert nnref(work, *DUMP, name).returncode == 0
    assert (folder / "manifest.json").is_file()
    done = nnref(work, "diff", on_drive(work / "m.tflite"), on_drive(folder) + "\\")
    assert done.returncode == 0, done.stderr


def test_messages_keep_unicode(work):
    assert "数据.tflite" in nnref(work, "info", "数据.tflite").stderr


def test_wildcards_are_expanded(work):
    typed = nnref(work, "diff", "m.tflite", "DUMPS\\*", "--json")
    spelled = nnref(work, "diff", "m.tflite", "DUMPS/planted", "DUMPS/xnnpack", "--json")
    assert typed.returncode == 1 and typed.stdout == spelled.stdout
    assert nnref(work, "diff", "m.tflite", "dumps\\x?npack").returncode == 0
    assert "none*" in nnref(work, "diff", "m.tflite", "none*").stderr


@pytest.mark.parametrize(
    "name, cause", [("aux", "devices"), ("COM1.d", "devices"), ("a:b:c", "none of"), ("d.", "dot")]
)
def test_reserved_names_are_refused(work, name, cause):
    before = files_in(work)
    done = nnref(work, *DUMP, f"./{name}")
    assert done.returncode == 2 and cause in done.stderr
    assert files_in(work) == before


def test_another_spelling_does_not_overwrite_the_model(work):
    before = files_in(work)
    assert nnref(work, "expose", "m.tflite", "-o", on_drive(work / "M.TFLITE")).returncode == 2
    assert files_in(work) == before


@contextmanager
def holding(stand_in, path):
    command = ["wine", stand_in, "hold", on_drive(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"held"
        yield


def test_an_open_file_is_left_whole(work, stand_in):
    report = ["diff", "m.tflite", "dumps/xnnpack", "--html", "report.html"]
    nnref(work, "diff", "m.tflite", "dumps/planted", "--html", "report.html")
    before = files_in(work)
    with holding(stand_in, work / "report.html"):
        done = nnref(work, *report)
    assert done.returncode == 2 and "another program has it open" in done.stderr
    assert files_in(work) == before
    assert nnref(work, *report).returncode == 0
    assert files_in(work) != before


def test_a_dump_with_an_open_file_is_never_mixed(work, stand_in):
    for seed, name in (("1", "old"), ("1", "d"), ("2", "new")):
        assert nnref(work, "run", "m.tflite", "--random", seed, "--dump", name).returncode == 0
    with holding(stand_in, work / "d/t0.npy"):
        done = nnref(work, "run", "m.tflite", "--random", "2", "--dump", "d")
    assert files_in(work / "d") == files_in(work / ("old" if done.returncode else "new"))


def hunt(work, *words):
    """With one layer, so that a runner that always fails is started only a few times."""
    nnref(work, "extract", "m.tflite", "--ops", "0", "--random", "1", "-o", "cut")
    return nnref(work, "hunt", "cut/model.tflite", "--random", "1", "-o", "ticket", *words)


@pytest.mark.parametrize("is_batch", [False, True])
def test_a_runner_gets_its_words_unchanged(work, stand_in, is_batch):
    words = ["two words", "C:\\a b\\", "a&b|c", "x^y", "", "数据"]
    runner = [on_drive(stand_in), "record", on_drive(work / "words")]
    if is_batch:
        (work / "my runner.bat").write_text('@"{}" {} "{}" %*\r\n'.format(*runner))
        runner = ["my runner"]
    else:
        words += ['say "hi"', '\\"', "%PATH%", "*"]
    hunt(work, "--", *runner, *words)
    assert (work / "words").read_text("utf-16-le").split("\0")[:-4] == words


@pytest.mark.parametrize("act, said", [("crash", "Access violation"), ("hang", "0.2 s")])
def test_a_runner_that_crashes_or_hangs(work, stand_in, act, said):
    done = hunt(work, "--timeout", "0.2" if act == "hang" else "60", "--", on_drive(stand_in), act)
    assert done.returncode != 0 and said in done.stdout + done.stderr


def test_hunt_with_a_sound_runner(work):
    done = hunt(work, "--json", "--", "nnref", "runner")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["verdict"] == "pass"


def test_colour_is_for_the_console_alone(work):
    words = ["diff", "m.tflite", "dumps/planted"]
    assert "\x1b" not in nnref(work, *words).stdout
    ours, theirs = pty.openpty()
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    shown = b""
    with subprocess.Popen([*NNREF_EXE, *words], cwd=work, env=environment, **terminal):
        os.close(theirs)
        with suppress(OSError):
            while b"pad-value" not in shown:
                shown += os.read(ours, 4096)
    os.close(ours)
    assert b"31m" in shown
