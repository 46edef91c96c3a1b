"""The command line where systems differ: encodings, file names, open files, signals and pipes."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from support import assert_same, f32, i16
from support.command import bursts, command, command_json, identity_model, save_model, save_wav
from tinykernels._data.audio import reader as audio
from tinykernels._tools.peers.child import Child, ChildError

windows = pytest.mark.skipif(os.name != "nt", reason="only Windows does this")
COMMAND = sys.executable, "-m", "tinykernels"
NAME = "café 音声"
VALUES = f32([[1, 2, 3], [6, 5, 4]])


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save(f"{NAME}.npy", VALUES)
    return "run", save_model(Path("m.tflite"), identity_model(3, f32, NAME)), f"{NAME}.npy"


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "cp932"])
def test_a_console_that_is_not_utf8(run, encoding):
    def printed(*arguments, status=0):
        variables = os.environ | {"PYTHONIOENCODING": encoding, "COLUMNS": "200"}
        done = subprocess.run([*COMMAND, *arguments], env=variables, capture_output=True)
        assert done.returncode == status, done.stderr
        assert b"\r\r" not in done.stdout
        return (done.stdout + done.stderr).decode(encoding)

    shown = NAME.encode(encoding, "backslashreplace").decode(encoding)
    assert shown in printed("inspect", "m.tflite")
    assert shown in printed("run", "m.tflite", f"{NAME}.wav", status=1)
    if encoding == "ascii":
        assert json.loads(printed(*run, "--json"))["files"][0]["path"] == f"{NAME}.npy"


def test_help_is_ascii():
    """It is printed before any command can prepare the console."""
    overview = command("--help").output
    names = [line.split()[0] for line in overview.partition("Commands:\n")[2].splitlines()]
    assert "run" in names
    assert all(text.isascii() for text in (overview, *(command(n, "--help").output for n in names)))


@windows
def test_the_installed_command_expands_wildcards(run):
    """Elsewhere the shell does."""
    script = Path(sysconfig.get_path("scripts"), "tinykernels.exe")
    printed = subprocess.check_output([script, "run", "m.tflite", "*.npy", "--json"])
    assert json.loads(printed)["files"][0]["outputs"] == [VALUES.tolist()]


def test_long_names(run):
    """A name at the limit leaves no room to name a temporary file after it."""
    target = Path(*["folder" * 10] * 4, "n" * 251 + ".npy").absolute()
    target = f"\\\\?\\{target}" if os.name == "nt" else target
    command(*run, "-o", target)
    assert command_json("run", "m.tflite", target)["files"][0]["outputs"] == [VALUES.tolist()]


@windows
@pytest.mark.parametrize("name", ["con.npy", "NUL.npy", "aux/y.npy", "scores:0.npy", "why?.npy"])
def test_a_name_that_windows_reserves(run, name):
    before = set(os.listdir())
    assert "Windows reserves" in command(*run, "-o", name, status=2).output
    assert set(os.listdir()) == before


@pytest.mark.skipif(sys.platform not in ("win32", "darwin"), reason="here, case matters")
def test_two_results_whose_names_differ_in_case(run):
    result = command(*run, "-o", "y.npz", "--tensors", "Y.npz", status=2)
    assert "two results" in result.output


def test_replacing_a_file_that_is_open(run):
    (target := Path("y.npy")).write_bytes(b"older")
    before = set(os.listdir())
    with target.open("rb") as reader:
        result = command(*run, "-o", target, status=2 if os.name == "nt" else 0)
        assert reader.read() == b"older"
    assert set(os.listdir()) == before
    if os.name == "nt":
        assert "another program has it open" in " ".join(result.output.split())
    else:
        assert_same(np.load(target), VALUES)


def test_a_reader_that_stops_early(run):
    np.save("long.npy", np.zeros((50_000, 3), f32))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "run", "m.tflite", "long.npy", "--json"], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@windows
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGBREAK", 149)])
def test_a_signal_inside_libsndfile_is_not_the_end_of_the_file(tmp_path, monkeypatch, name, status):
    class Interrupted(audio._Nameless):
        def readinto(self, buffer):
            if self.tell() > 20_000:
                signal.raise_signal(signal.Signals[name])
            return super().readinto(buffer)

    monkeypatch.setattr(audio, "_Nameless", Interrupted)
    model = save_model(tmp_path / "m.tflite", identity_model(160, i16))
    command("run", model, save_wav(tmp_path / "long.wav", bursts(9, 1)), status=status)


def test_a_child_process_answers_crashes_and_starts_again():
    everything = bytes(range(256))  # with the bytes that a text stream would change
    with Child("the peer") as child:
        assert child.call(bytes, everything) == everything
        child.call(os.write, 2, b"earlier words\n")
        with pytest.raises(ChildError, match=r"exit status 7 \(it printed: last words\)"):
            child.call(exec, "import os; os.write(2, b'last words'); os._exit(7)")
        assert child.call(len, everything) == 256
