"""Commands on many small files, against the least that a script could do: new processes all."""

from __future__ import annotations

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


def _write_images(folder: Path) -> None:
    """Smooth noise, which makes files of about 900 bytes, as CIFAR-10's are."""
    rng = np.random.default_rng(0)
    for number in range(_IMAGES):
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
    models = {path.stem: path for path in corpus()}
    with tempfile.TemporaryDirectory() as clips, tempfile.TemporaryDirectory() as images:
        if model := models.get("v2_okay_nabu"):
            _write_clips(Path(clips))
            name = (
                f"`run` on {_CLIPS:,} one-second files, over reading them and calling the library"
            )
            yield Figure(name, _ratio("run", _LIBRARY, model, Path(clips)), at_most=2)
        if model := models.get("pretrainedResnet_quant"):
            _write_images(Path(images))
            name = f"`eval` on {_IMAGES:,} small JPEG files, over decoding them on one thread"
            yield Figure(name, _ratio("eval", _DECODING, model, Path(images)), at_most=1.5)
