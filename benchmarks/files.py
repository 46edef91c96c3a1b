"""The commands, against the least that a script could do."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

import tinykernels as tk
from tinykernels._tools.peers.timing import best_times

from .kernels import speech
from .models import corpus
from .results import Figure

_CLIPS, _IMAGES, _CLASSES = 2000, 10_000, 10
_ROUNDS = 3
_COMMAND = "-m", "tinykernels"
_LIBRARY = """
import pathlib, sys, soundfile, tinykernels as tk
model, frontend = tk.Model(sys.argv[1]), tk.Frontend()
for path in sorted(pathlib.Path(sys.argv[2]).iterdir()):
    model.reset(), frontend.reset()
    frames = tk.quantize_features(frontend(soundfile.read(path, dtype="int16")[0]))
    print(path, model.run(frames[: len(frames) // 3 * 3].reshape(-1, 1, 3, 40)).max())
"""
_DECODING = """
import pathlib, sys, numpy, PIL.Image
for path in sorted(pathlib.Path(sys.argv[2]).glob("*/*")):
    numpy.asarray(PIL.Image.open(path).convert("RGB"))
"""


def _write_clips(folder: Path) -> None:
    for number, clip in enumerate(speech(_CLIPS).reshape(_CLIPS, -1)):
        soundfile.write(folder / f"{number}.wav", clip, 16000)


def _write_images(folder: Path, count: int = _IMAGES) -> None:
    """Smooth noise, which makes files of about 900 bytes, as CIFAR-10's are."""
    rng = np.random.default_rng(0)
    for number in range(count):
        (inner := folder / str(number % _CLASSES)).mkdir(exist_ok=True)
        coarse = Image.fromarray(rng.integers(256, size=(6, 6, 3), dtype=np.uint8))
        coarse.resize((32, 32)).save(inner / f"{number}.jpg")


def _ratio(command: str, script: str, model: Path, folder: Path) -> float:
    best = {(*_COMMAND, command): float("inf"), ("-c", script): float("inf")}
    with tempfile.TemporaryDirectory() as cache:  # with bytecode, as pip installs it
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        for who in [*best] * (_ROUNDS + 1):
            start = time.perf_counter()
            subprocess.check_output([sys.executable, *who, model, folder], env=environment)
            best[who] = min(best[who], time.perf_counter() - start)
    ours, theirs = best.values()
    return ours / theirs


def figures(seconds: float) -> Iterator[Figure]:
    """Many small files, each time in a new process."""
    with tempfile.TemporaryDirectory() as clips, tempfile.TemporaryDirectory() as images:
        if model := _corpus_model("v2_okay_nabu"):
            _write_clips(Path(clips))
            name = (
                f"`run` on {_CLIPS:,} one-second files, over reading them and calling the library"
            )
            yield Figure(name, _ratio("run", _LIBRARY, model, Path(clips)), at_most=2)
        if model := _corpus_model("pretrainedResnet_quant"):
            _write_images(Path(images))
            name = f"`eval` on {_IMAGES:,} small JPEG files, over decoding them on one thread"
            yield Figure(name, _ratio("eval", _DECODING, model, Path(images)), at_most=1.5)


def _corpus_model(name: str) -> Path | None:
    return next((path for path in corpus() if path.stem == name), None)


def table(seconds: float) -> Iterator[Figure]:
    """Runs in this process, on windows that do not overlap, so reading is nearly all of it."""
    if not (model := _corpus_model("magic_wand")):
        return
    with tempfile.TemporaryDirectory() as folder:
        path, rows = Path(folder, "log.csv"), np.random.default_rng(0).normal(0, 500, (10**6, 4))
        rows[:, 0] = np.arange(len(rows)) / 100
        np.savetxt(path, rows, "%.3f", ",", header="time,x,y,z", comments="")
        ours = functools.partial(tk.run, model, path, columns="x,y,z")
        theirs = functools.partial(np.loadtxt, path, delimiter=",", skiprows=1)
        times = best_times({"ours": (lambda: list(ours()), []), "theirs": (theirs, [])}, seconds)
    name = "`run` on a table of a million rows, against `np.loadtxt`"
    yield Figure(name, times["theirs"] / times["ours"], at_least=0.5)


def compare(seconds: float) -> Iterator[Figure]:
    paths = _corpus_model("pretrainedResnet"), _corpus_model("pretrainedResnet_quant")
    if not (paths[0] and paths[1]):
        return
    real, quantized = tk.Model(paths[0]), tk.Model(paths[1])
    with tempfile.TemporaryDirectory() as folder:
        _write_images(Path(folder), 1000)

        def least() -> None:
            for path in Path(folder).glob("*/*"):
                pixels = np.asarray(Image.open(path).convert("RGB"))[None]
                real(pixels.astype(np.float32)), quantized((pixels ^ 128).view(np.int8))

        ours = functools.partial(tk.compare, *paths, folder, pixels="0:255", threads=1)
        times = best_times({"ours": (ours, []), "least": (least, [])}, seconds)
    name = "`compare` on 1,000 images, over decoding them and running both models"
    yield Figure(name, times["ours"] / times["least"], at_most=1.5)


def commands(seconds: float) -> Iterator[Figure]:
    """The jobs that take only a model, on a small and a large one."""
    for name in "kws_ref_model", "mobilenet_v2_quantized_1x3x224x224":
        if not (model := _corpus_model(name)):
            continue
        with tempfile.TemporaryDirectory() as folder:
            jobs = {
                "inspect": functools.partial(tk.inspect, model),
                "check": functools.partial(tk.check, model),
                "adapt": functools.partial(tk.adapt, model, output=Path(folder, "out.tflite")),
                "export": functools.partial(tk.export, model, output=Path(folder, "out.cc")),
            }
            times = best_times({job: (function, []) for job, function in jobs.items()}, 0)
        for job, time_taken in times.items():
            yield Figure(f"`{job}` of {name}", time_taken * 1e3, "ms", at_most=2000)
