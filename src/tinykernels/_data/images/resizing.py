"""Resizes an image as the library did that read it in training.

TensorFlow's two filters follow tf.image.resize (resize_bilinear_op.cc and
resize_nearest_neighbor_op.cc), and their crop follows Keras's `crop_to_aspect_ratio`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from ..._engine.graph import FLOAT32, Array

if TYPE_CHECKING:
    from PIL.Image import Image

Size = tuple[int, int]  # width, height
Interpolation = Literal["antialias", "bilinear", "nearest"]

ORIGINS: dict[Interpolation, str] = {
    "antialias": "as Pillow and torchvision do",
    "bilinear": "as TensorFlow and Keras do",
    "nearest": "as TensorFlow and Keras do",
}


def resized(image: Image, size: Size, crops: bool, interpolation: Interpolation) -> Array:
    """Returns [height, width, channels]. As in TensorFlow, bilinear values are not rounded."""
    is_done = interpolation == "antialias"
    pixels: Array = np.atleast_3d(
        np.asarray(_antialiased(image, size, crops) if is_done else image)
    )
    if is_done:
        return pixels
    if crops:
        pixels = _middle(pixels, size)
    if interpolation == "nearest":
        rows, columns = map(_nearest, pixels.shape[:2], size[::-1])
        return np.asarray(pixels[rows[:, None], columns])
    (above, below, down), (left, right, across) = map(_neighbours, pixels.shape[:2], size[::-1])
    top, bottom = (
        _mixed(pixels[rows[:, None], left], pixels[rows[:, None], right], across[:, None])
        for rows in (above, below)
    )
    return _mixed(top, bottom, down[:, None, None])


def _antialiased(image: Image, size: Size, crops: bool) -> Image:
    from PIL.Image import Resampling

    width, height = image.size
    zoom = min(width / size[0], height / size[1])
    left, top = (max(width - zoom * size[0], 0) / 2, max(height - zoom * size[1], 0) / 2)
    box = (left, top, width - left, height - top) if crops else None
    return image.resize(size, Resampling.BILINEAR, box)


def _middle(pixels: Array, size: Size) -> Array:
    height, width = pixels.shape[:2]
    rows = min(max(width * size[1] // size[0], 1), height)
    columns = min(max(height * size[0] // size[1], 1), width)
    return pixels[(height - rows) // 2 :, (width - columns) // 2 :][:rows, :columns]


def _centres(length: int, count: int) -> Array:
    return (np.arange(count, dtype=FLOAT32) + 0.5) * (np.float32(length) / np.float32(count))


def _nearest(length: int, count: int) -> Array:
    return np.minimum(_centres(length, count).astype(np.intp), length - 1)


def _neighbours(length: int, count: int) -> tuple[Array, Array, Array]:
    """Returns the pixels on either side of each new one, and the share of the second."""
    places = _centres(length, count) - 0.5
    first, second = (np.clip(f(places), 0, length - 1).astype(np.intp) for f in (np.floor, np.ceil))
    return first, second, places - np.floor(places)


def _mixed(first: Array, second: Array, share: Array) -> Array:
    first = first.astype(FLOAT32, copy=False)
    return np.asarray(first + (second - first) * share)
