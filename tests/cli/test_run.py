"""The commands run, inspect and bench."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest

import tinykernels as tk
from support.builders import constant, f32, i8, i16, i32, like, node, tensor
from support.command import (
    bursts,
    command,
    command_json,
    echo_model,
    identity_model,
    loudness_model,
    save_model,
    save_wav,
)
from support.oracle import is_live
from tinykernels._tools.peers import calls as peers
from tinykernels._tools.plots.charts import Overview

SAMPLES = np.random.default_rng(2).integers(-9000, 9000, 70001).astype(i16)
PROGRAM = [sys.executable, "-m", "tinykernels"]
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names and signals")


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "m.tflite", loudness_model())


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "clips" / "deep").mkdir(parents=True)
    save_wav(folder / "loud [red] :smile:.WAV", bursts(4, 0.5, 3))
    save_wav(folder.parent / "quiet.wav", bursts(1))
    for name in ("README", ".DS_Store", "._quiet.wav", "notes.txt"):
        (folder.parent / name).write_text("not audio")
    return folder.parent


def test_the_table_marks_the_right_file(model, folder):
    lines = command("run", model, folder).output.splitlines()
    lines, notes = lines[:5], lines[5:]
    assert notes[0].startswith("note: front end: microwakeword")
    assert [line[3:].split("  ")[0] for line in lines[:-1] if line.startswith("*")] == [
        "deep/loud [red] :smile:.WAV"
    ]
    assert lines[-1].endswith("1 of 2 files")
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize(("frames", "step_ms"), [(3, 10), (1, 20)])
def test_a_manifest_gives_detections(tmp_path, folder, frames, step_ms):
    save_model(tmp_path / "m.tflite", loudness_model(frames))
    micro = {"probability_cutoff": 0.9, "sliding_window_size": 3, "feature_step_size": step_ms}
    (tmp_path / "m.json").write_text(json.dumps({"model": "m.tflite", "micro": micro}))
    quiet, loud = command_json("run", tmp_path / "m.json", folder)["files"]
    assert quiet["detections"] == []
    assert [found["time"] for found in loud["detections"]] == pytest.approx([0.58, 3.08], abs=0.05)


@pytest.mark.parametrize("threads", [1, 3])
def test_each_file_starts_afresh_and_bad_ones_are_passed(tmp_path, threads):
    delay = node("SignalDelay", tensor((1, 160), i16), tensor((1, 160), i16), delay_length=7)
    model = save_model(tmp_path / "m.tflite", delay)
    for name in "acd":
        save_wav(tmp_path / f"{name}.wav", SAMPLES)
    (tmp_path / "b.wav").write_bytes(b"RIFF and nothing else")
    target = tmp_path / "out" / "all.npz"
    said = command("run", model, tmp_path, "-o", target, "--threads", threads, status=1).output
    assert "b.wav: cannot be read as audio" in said
    with np.load(target) as saved:
        assert saved.files == [f"{name}.wav/output_0" for name in "acd"]
        for array in saved.values():
            assert array.ravel().tolist() == [0] * 7 + SAMPLES[: 437 * 160 - 7].tolist()


@pytest.mark.parametrize("hop", [100, 480, 66000])
def test_float_samples_at_any_hop(tmp_path, hop):
    model = save_model(tmp_path / "m.tflite", identity_model((1, 480), f32))
    audio = save_wav(tmp_path / "a.wav", SAMPLES)
    command("run", model, audio, "--frontend=none", "--hop", hop, "-o", tmp_path / "out")
    expected = [SAMPLES[start : start + 480] / 32768 for start in range(0, 70001 - 479, hop)]
    assert np.array_equal(np.load(tmp_path / "out" / "a.wav.npy"), expected)


def test_a_spectrogram_slides_over_audio_or_saved_features(tmp_path):
    model = echo_model(tmp_path, (1, 1960), i8, 26 / 255, -128)
    audio = save_wav(tmp_path / "a.wav", SAMPLES)
    command("features", audio, "-o", tmp_path / "a.npy", "--step-ms=20", "--variant=signal")
    frames = tk.quantize_features(tk.Frontend.micro_speech()(SAMPLES))
    expected = [frames[start : start + 49].ravel() for start in range(len(frames) - 48)]
    for source in (audio, tmp_path / "a.npy"):
        assert "micro_speech" in command("run", model, source, "-o", tmp_path / "y.npy").output
        assert np.array_equal(np.load(tmp_path / "y.npy"), expected)


def test_a_front_end_by_name(tmp_path):
    model = save_model(tmp_path / "m.tflite", identity_model((1, 32), i8))
    audio = save_wav(tmp_path / "a.wav", SAMPLES[:4000])
    assert "name it with --frontend" in command("run", model, audio, status=1).output
    found = command_json("run", model, audio, "--frontend", "microwakeword,num_channels=32")
    features = tk.Frontend(num_channels=32, variant="tflm")(SAMPLES[:4000])
    assert found["files"][0]["outputs"] == [tk.quantize_features(features).tolist()]


def test_steps_that_are_not_ready_do_not_count(tmp_path):
    options = {"num_channels": 1, "stacker_left_context": 0, "stacker_right_context": 1}
    outputs = [tensor(2, i16), tensor((), bool)]
    stacker = node("SignalStacker", tensor(1, i16), outputs, **options, stacker_step=2)
    np.save(tmp_path / "x.npy", np.array([-5, -6, -3, -9], i16))
    arguments = save_model(tmp_path / "m.tflite", stacker), tmp_path / "x.npy", "--labels", "a,b"
    (entry,) = command_json("run", *arguments)["files"]
    assert entry["peaks"] == [-3, -6]
    assert entry["top"] == {"index": 0, "label": "a", "peak": -3, "step": 3, "time": None}


def test_plots(model, folder, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    command("run", model, folder, "--plot", tmp_path / "p.png", "--labels", "$\\frac$")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    said = command("run", model, folder, "--plot", tmp_path / "q.png", status=2).output
    assert 'pip install ".[plot]"' in said


def test_an_overview_keeps_every_peak():
    rows, overview = np.random.default_rng(3).random((8000, 2), f32), Overview()
    for block in np.split(rows, [1, 1500, 1501, 1503, 7777]):
        overview.add(block)
    assert np.array_equal(overview.points, rows.reshape(1000, 8, 2).max(axis=1))


@posix
def test_no_input_is_overwritten(tmp_path):
    model = save_model(tmp_path / "m.tflite", identity_model((1, 4), i8))
    np.save(source := tmp_path / "x.npy", np.ones(4, i8))
    before = source.read_bytes()
    (tmp_path / "link.npy").symlink_to(source)
    for target in (source, tmp_path / "link.npy"):
        assert "it is an input" in command("run", model, source, "-o", target, status=2).output
    assert source.read_bytes() == before


@posix
def test_names_stay_text(model, tmp_path):
    save_wav(tmp_path / os.fsdecode(b"\xff\x1b[2J\n.wav"), SAMPLES[:999])
    assert r"\udcff\x1b[2J\n.wav" in command("run", model, tmp_path).output


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_header_holds_the_same_bits(tmp_path):
    name = "*/ #error ??/\n\\"
    model = save_model(tmp_path / "m.tflite", identity_model((1, 6), f32, name))
    values = np.array([-0.0, 1e-45, 3.4e38, -np.inf, 0.1, 1 / 3], f32)
    np.save(tmp_path / "x.npy", values)
    command("run", model, tmp_path / "x.npy", "--tensors", tmp_path / "1 a.h")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "1 a.h"\n'
        "int main(void) { return !fwrite(answers_1_a_output_0, 24, ANSWERS_1_A_STEPS, stdout); }"
    )
    subprocess.run(["cc", "-std=c11", "-Wall", "-Werror", "main.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out") == values.tobytes()


def test_memory_does_not_grow_with_length(model, tmp_path):
    peaks = []
    for seconds in (20, 20, 200):  # the first round imports
        audio = save_wav(tmp_path / "a.wav", bursts(seconds, 1))
        tracemalloc.start()
        command("run", model, audio, "-o", tmp_path / "y.npy")
        command("features", audio, "-o", tmp_path / "y.npy")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 300_000


@posix
def test_a_closed_pipe_is_quiet(model):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PROGRAM, "inspect", model], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


SAYS_WHEN_IT_RUNS = """
from tinykernels import __main__, _cli

bar = _cli.progress_bar
_cli.progress_bar = lambda *given: print(flush=True) or bar(*given)
__main__.main()
"""


@posix
def test_ctrl_c_is_quiet_and_leaves_nothing(model, tmp_path):
    audio = save_wav(tmp_path / "a.wav", SAMPLES)
    with audio.open("r+b") as file:  # a day and a half of silence, which takes no room
        file.seek(40)
        file.write(b"\xff" * 4)
        file.truncate(4 * 10**9)
    with subprocess.Popen(
        [sys.executable, "-c", SAYS_WHEN_IT_RUNS, "run", model, audio, "-o", tmp_path / "y.npy"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")
    assert sorted(tmp_path.iterdir()) == [audio, model]


def test_inspect(model):
    facts = command_json("inspect", model)
    assert (facts["macs"], facts["state_bytes"], facts["runs"]) == (120, 120, True)
    assert facts["inputs"][0]["zero_point"] == -128
    assert facts["resolver"][:2] == [
        "tflite::MicroMutableOpResolver<6> resolver;",
        "resolver.AddAssignVariable();",
    ]


def test_inspect_says_why_a_model_cannot_run(tmp_path):
    x, y = tensor(4, f32, name="[bold]x"), tensor(4, f32)
    said = command("inspect", save_model(tmp_path / "a.tflite", node("Mine", x, y))).output
    assert "unsupported ops: Mine" in said
    assert "[bold]x" in said
    bad = save_model(tmp_path / "b.tflite", node("ADD", [x, constant([1, 2, 3])], y))
    assert command_json("inspect", bad)["problem"].startswith("node 0 (ADD)")
    assert "node 0 (ADD)" in command("run", bad, bad, status=2).output


def test_bench(tmp_path):
    layer = [tensor((1, 8), f32), constant(np.ones((4, 8), f32)), None]
    dense = node("FULLY_CONNECTED", layer, tensor((1, 4), f32), keep_num_dims=False)
    found = command_json("bench", save_model(tmp_path / "m.tflite", dense), "--seconds", 0)
    assert [(entry["op"], entry["macs"]) for entry in found["nodes"]] == [("FULLY_CONNECTED", 32)]
    assert not is_live() or found["peers"][0]["call_ratio"] > 0


def test_okay_nabu_stands_out(corpus):
    model = corpus / "models/esphome-mww/v2_okay_nabu.tflite"
    lines = command("run", model, corpus / "data/pymicro-wakeword").output.splitlines()
    marked = [line.split()[1] for line in lines if line.startswith("*")][:-1]
    assert marked == [f"okay_nabu_{k}.wav" for k in (1, 2, 3)]


def test_micro_speech_hears_yes_and_no(corpus):
    clips = [corpus / f"data/tflm/{word}_1000ms.wav" for word in ("yes", "no")]
    model = corpus / "models/tflm/micro_speech_quantized.tflite"
    found = command_json("run", model, *clips, "--labels", "silence,unknown,yes,no")
    assert [entry["top"]["label"] for entry in found["files"]] == ["yes", "no"]


def test_the_bench_table_races_the_peers(model):
    said = " ".join(command("bench", model, "--seconds", 0).output.split())
    assert re.search(r"3 FULLY_CONNECTED 120 [\d.]+ [\d.]+ \d+%", said)
    for peer, title in peers.TITLES.items():
        race = r"[\d.,]+ us, [\d.]+x our call .* and [\d.]+x our run"
        assert re.search(f"{title}: {race if peers.is_installed(peer) else 'not installed'}", said)


def test_bench_goes_on_without_a_peer(tmp_path, monkeypatch):
    monkeypatch.setattr(peers, "is_installed", lambda peer: peer == "tflm")
    delay = node("SignalDelay", tensor(4, f32), tensor(4, f32), delay_length=2)
    said = command("bench", save_model(tmp_path / "m.tflite", delay), "--seconds", 0).output
    assert "TFLM: failed" in said
    assert "LiteRT: not installed" in said


def test_inspect_sums_up(model):
    assert "120 multiply-adds per step, 120 bytes of state" in command("inspect", model).output


def test_json_spells_out_what_is_not_finite(tmp_path):
    model = save_model(tmp_path / "m.tflite", identity_model((1, 3), f32))
    np.save(tmp_path / "x.npy", f32([[np.inf, 1, -np.inf]]))
    assert command_json("run", model, tmp_path / "x.npy")["files"][0]["peaks"] == ["inf", 1, "-inf"]


@pytest.mark.parametrize(
    ("port", "expected"),
    [
        (tensor((1, 40), f32), lambda frames: frames / 25.6),
        (tensor((1, 40), i32), lambda frames: frames),
        (tensor((1, 40), i8, 0.125, -100), lambda frames: frames / 25.6 / 0.125 - 100),
    ],
)
def test_features_take_the_type_of_the_input(tmp_path, port, expected):
    model = save_model(
        tmp_path / "m.tflite", node("RESHAPE", [port, constant([40])], like(port, 40))
    )
    options = "--frontend", "microwakeword", "--quantize", "round", "-o", tmp_path / "y.npy"
    command("run", model, save_wav(tmp_path / "a.wav", SAMPLES[:4000]), *options)
    error = np.load(tmp_path / "y.npy") - expected(tk.Frontend()(SAMPLES[:4000]))
    assert np.abs(error).max() < (0.501 if port.dtype == i8 else 1e-5)


def test_a_short_recording_is_made_up_with_silence(tmp_path):
    model = save_model(tmp_path / "m.tflite", identity_model((1, 480), i16))
    command("run", model, save_wav(tmp_path / "a.wav", SAMPLES[:99]), "-o", tmp_path / "y.npy")
    assert np.array_equal(np.load(tmp_path / "y.npy"), [np.pad(SAMPLES[:99], (0, 381))])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--frontend mfcc", "expected one of microwakeword"),
        ("--frontend none", "samples need an int16 or float32 input"),
        ("--frontend microwakeword,colour=red", "has no setting 'colour'"),
        ("--frontend microwakeword,step_ms=fast", "step_ms must be"),
        ("--frontend microwakeword,num_channels=32", "gives frames of 32 features"),
        ("--channel left", "expected a number from 0, or mix"),
        ("-o y.npy", "there are 2 inputs; use .npz"),
        ("-o y.txt", "expected .npy, .npz, .csv or a folder"),
        ("-o m.tflite/y.npz", "is not a folder that can be written to"),
        ("--tensors t.npz", "a file is for one input, not 2"),
    ],
)
def test_a_bad_option_is_named(model, folder, monkeypatch, options, message):
    monkeypatch.chdir(model.parent)
    said = command("run", model, folder, *options.split(), status=2).output
    assert message in " ".join(said.split())
