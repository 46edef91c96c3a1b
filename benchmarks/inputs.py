"""Inputs for the models. Time depends on them, so they are real where the corpus has some."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Any

import numpy as np

import tinykernels as tk

FUSED = "+fused"  # after a model's name, for `make bench-arm`

_LEAST_IMAGE_SIDE = 32
# Inputs that CFU Playground recorded for the MLPerf Tiny models, as int8 and by their size.
_RECORDED = {490: "kws_*.dat", 3072: "imgc_*.dat", 27648: "vww_*.dat"}


def corpus_folder() -> Path | None:
    folder = os.environ.get("TINYKERNELS_CORPUS")
    return Path(folder) if folder else None


def random_array(shape: tuple[int, ...], dtype: Any, seed: int = 0) -> np.ndarray:
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "fb":
        return (rng.uniform(0, 1, shape) - (np.dtype(dtype).kind == "b") / 2).clip(0).astype(dtype)
    info = np.iinfo(dtype)
    return rng.integers(max(info.min, -8000), min(info.max, 8000), shape, dtype, endpoint=True)


def rows_for(port: tk.TensorInfo, count: int) -> np.ndarray:
    """Returns that many inputs: recorded ones, or else a photograph, or else noise."""
    samples = _recorded(port) or _photographs(port)
    if not samples:
        return random_array((count, *port.shape), port.dtype)
    return np.stack([samples[row % len(samples)].reshape(port.shape) for row in range(count)])


def _recorded(port: tk.TensorInfo) -> list[np.ndarray]:
    folder, pattern = corpus_folder(), _RECORDED.get(int(np.prod(port.shape)))
    if not (folder and pattern) or (port.dtype != np.int8 and pattern.startswith("kws")):
        return []
    files = sorted((folder / "data" / "cfu-playground").glob(pattern))
    return [_from_pixels(np.fromfile(path, np.uint8) ^ 128, port) for path in files]


def _photographs(port: tk.TensorInfo) -> list[np.ndarray]:
    shape, folder = port.shape, corpus_folder()
    if not folder or len(shape) != 4 or shape[0] != 1 or port.dtype.itemsize == 2:
        return []
    is_planar = shape[1] == 3
    height, width, channels = (*shape[2:], 3) if is_planar else shape[1:]
    if channels not in (1, 3) or min(height, width) < _LEAST_IMAGE_SIDE:
        return []
    from PIL import ImageOps  # which the emulated ARM machine lacks

    image = ImageOps.fit(_photograph(folder), (width, height)).convert(
        "RGB" if channels == 3 else "L"
    )
    pixels = np.asarray(image)
    return [_from_pixels(pixels.transpose(2, 0, 1) if is_planar else pixels, port)]


@functools.cache
def _photograph(folder: Path) -> Any:
    from PIL import Image

    return Image.open(folder / "data" / "nxp-eiq" / "test.jpg")


def _from_pixels(pixels: np.ndarray, port: tk.TensorInfo) -> np.ndarray:
    if port.dtype.kind == "f":
        return (pixels / 255).astype(port.dtype)
    return (pixels.astype(int) + np.iinfo(port.dtype).min).astype(port.dtype)
