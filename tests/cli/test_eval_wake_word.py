"""A wake word's recall against its false accepts: the command, the function and the example."""

import itertools
import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from support import constant, i8, i32, node, tensor, to_bytes, u8
from support.builders import resource, variable
from support.command import command, command_json
from tinykernels._tools.answers.wake_word import Detector
from tinykernels._tools.evaluate.cutoffs import detections_by_cutoff

soundfile = pytest.importorskip("soundfile")

SCRIPT = Path(__file__).parents[2] / "examples" / "evaluate_wake_word.py"
WINDOW = 3
ON_LOOPBACK = {
    "processes": False,
    "protocol": "tcp://",
    "host": "127.0.0.1",
    "dashboard_address": None,
    # Even without a dashboard, the scheduler would take a fixed port for HTTP.
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


def loudness_model():
    """Shaped like a microWakeWord model. Its score is the mean of three frames of features."""
    mean, score = tensor((1, 1), i8, 1, -128), tensor((1, 1), u8, 1)
    weights = constant(np.ones((1, 120), i8), 1 / 120)
    inputs = [tensor((1, 3, 40), i8, 1, -128), weights, constant(i32([0]), 1 / 120)]
    layer = node("FULLY_CONNECTED", inputs, mean, fused_activation_function=0)
    state = node("VAR_HANDLE", [], handle := resource(), shared_name="last")
    stored = node("ASSIGN_VARIABLE", [handle, inputs[0]], [])
    return to_bytes([state, stored, layer, node("QUANTIZE", mean, score)])


def bursts(rng, seconds):
    loudness = rng.uniform(0, 8000, 5 * seconds) * (rng.random(5 * seconds) < 0.2)
    return (rng.uniform(-1, 1, 16000 * seconds) * (loudness + 20).repeat(3200)).astype(np.int16)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    (root / "model.tflite").write_bytes(loudness_model())
    settings = {"probability_cutoff": 0.4, "sliding_window_size": WINDOW, "feature_step_size": 10}
    (root / "model.json").write_text(json.dumps({"model": "model.tflite", "micro": settings}))
    for folder, lengths in ("positives", [1] * 12), ("negatives/nested", [25, *[2] * 10]):
        (root / folder).mkdir(parents=True)
        for index, seconds in enumerate(lengths):
            path = root / folder / f"{index}.{'FLAC' if index % 2 else 'wav'}"
            soundfile.write(path, bursts(rng, seconds), 16000)
    return root


def arguments(data, positives="positives"):
    folders = "--positives", data / positives, "--negatives", data / "negatives"
    return "eval", data / "model.json", *folders


def curve(data, *options):
    return command_json(*arguments(data), *options)


@pytest.fixture(scope="module")
def on_one_thread(data):
    return curve(data, "--threads", "1")


def counts_of(levels, window, frames):
    """A detector for each cutoff hears every step."""
    detectors = [Detector(min(cutoff + 0.1, 255) / 255, window, frames) for cutoff in range(256)]
    for detector in detectors:
        detector.add(levels)
    return [len(detector.detections) for detector in detectors]


def plain_counts(path):
    features = tk.quantize_features(tk.Frontend()(soundfile.read(path, dtype="int16")[0]))
    steps = features[: len(features) // 3 * 3].reshape(-1, 1, 3, 40)
    return counts_of(tk.Model(loudness_model()).run(steps).ravel().tolist(), WINDOW, 3)


@pytest.mark.parametrize(("window", "frames"), [(1, 1), (5, 3), (10, 7), (3, 200)])
def test_leaving_out_calm_stretches_changes_no_count(window, frames):
    rng = np.random.default_rng(window)
    spells = [
        part
        for calm in rng.integers(0, 100 // frames + 4 * window + 9, 14)
        for part in (rng.integers(0, 4, calm), rng.integers(rng.integers(250), 256, window + 2))
    ]
    levels = np.concatenate(spells).astype(u8)
    expected = counts_of(levels.tolist(), window, frames)
    assert detections_by_cutoff(levels, window, frames).tolist() == expected
    assert len(set(expected)) > 3


def test_the_curve_equals_a_plain_count(data, on_one_thread):
    positives, negatives = (
        np.array([plain_counts(path) for path in (data / folder).rglob("*.*")])
        for folder in ("positives", "negatives")
    )
    assert on_one_thread["recall"] == (positives > 0).mean(axis=0).tolist()
    assert on_one_thread["false_accepts"] == negatives.sum(axis=0).tolist()
    assert on_one_thread["false_accepts_per_hour"] == pytest.approx(negatives.sum(0) * 3600 / 45)
    assert len(set(on_one_thread["recall"])) > 5
    assert len(set(on_one_thread["false_accepts"])) > 5


def test_the_manifests_cutoff_counts_what_run_detects(data, on_one_thread):
    files = command_json("run", data / "model.json", data / "negatives")["files"]
    found = sum(len(file["detections"]) for file in files)
    assert on_one_thread["false_accepts"][on_one_thread["chosen"]] == found > 0


def test_the_example_keeps_to_its_budget(data, on_one_thread, monkeypatch, capsys):
    paths = [str(data / name) for name in ("model.json", "positives", "negatives")]
    monkeypatch.setattr(sys, "argv", ["", *paths, "--per-hour", "400"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(SCRIPT))
    rates, recall = on_one_thread["false_accepts_per_hour"], on_one_thread["recall"]
    lowest = max(level for level in range(256) if rates[level] > 400) + 1
    assert f"recall {max(recall[lowest:]):.1%}" in capsys.readouterr().out


def test_threads_equal_one_thread(data, on_one_thread):
    assert curve(data, "--threads", "3") == on_one_thread


def test_a_dask_cluster_equals_one_thread(data, on_one_thread):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=2, **ON_LOOPBACK) as cluster:
        assert curve(data, "--scheduler", cluster.scheduler_address) == on_one_thread
        assert cluster.scheduler.n_tasks > 1
        here = tk.evaluate(data / "model.tflite", data, frontend="microwakeword").as_json()
        there = tk.evaluate(
            data / "model.tflite",
            data,
            frontend="microwakeword",
            scheduler=cluster.scheduler_address,
        )
        assert there.as_json() == here


def test_bad_files_are_reported_and_the_rest_go_on(data, tmp_path):
    pytest.importorskip("matplotlib")
    soundfile.write(tmp_path / "good.wav", np.zeros(16000), 16000)
    soundfile.write(tmp_path / "too short for a step.wav", np.zeros(100), 16000)
    soundfile.write(tmp_path / "fast.wav", np.zeros(100), 44100)
    (tmp_path / "text.wav").write_text("not audio")
    said = command(*arguments(data, tmp_path), "--plot", tmp_path / "curve.png", status=1).output
    assert "fast.wav: the sample rate is 44100 Hz" in said
    assert "text.wav: cannot be read as audio" in said
    assert "4 positives" in said
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_a_device_listens_on_after_a_positive(data, tmp_path):
    """The score is that of 20 steps before, so a short clip ends before it fires."""
    x, score = tensor((1, 3, 40), i8, 1, -128), tensor((1, 1), i8, 1, -128)
    weights = constant(np.ones((1, 120), i8), 1 / 120)
    history, oldest = variable((1, 20, 1, 1), i8, 1, -128), tensor((1, 1, 1, 1), i8, 1, -128)
    newest = tensor((1, 1, 1, 1), i8, 1, -128)
    nodes = [
        node("FULLY_CONNECTED", [x, weights, constant(i32([0]), 1 / 120)], score),
        node("RESHAPE", [score, constant([1, 1, 1, 1])], newest),
        node("CIRCULAR_BUFFER", newest, history, cycles_max=1),
        node("SLICE", [history, constant([0] * 4), constant([1] * 4)], oldest),
        node("QUANTIZE", oldest, tensor((1, 1, 1, 1), u8, 1)),
    ]
    (tmp_path / "model.tflite").write_bytes(to_bytes(nodes))
    (manifest := tmp_path / "model.json").write_text((data / "model.json").read_text())
    word = np.random.default_rng(0).integers(-20000, 20000, 4800).astype(np.int16)
    soundfile.write(clip := tmp_path / "word.wav", word, 16000)
    soundfile.write(other := tmp_path / "other.wav", word, 16000)
    command("features", clip, "-o", tmp_path / "word.npy")
    result = tk.evaluate_wake_word(manifest, [clip, tmp_path / "word.npy"], other)
    assert (result.recall[result.chosen], result.false_accepts[result.chosen]) == (1, 0)
    assert result.negative_hours == pytest.approx(0.3 / 3600)


def test_a_run_outlives_its_only_worker(data, on_one_thread, monkeypatch):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **ON_LOOPBACK) as cluster:
        submit, calls = distributed.Client.submit, itertools.count()

        def restarting(client, *arguments, **keywords):
            future = submit(client, *arguments, **keywords)
            if next(calls) == 2:
                distributed.wait(future)
                (worker,) = cluster.scheduler.workers
                cluster.sync(cluster.scheduler.remove_worker, worker, stimulus_id="lost")
                cluster.scale(2)
            return future

        monkeypatch.setattr(distributed.Client, "submit", restarting)
        assert curve(data, "--scheduler", cluster.scheduler_address) == on_one_thread
