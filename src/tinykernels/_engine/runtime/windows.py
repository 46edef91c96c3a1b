"""How rows of samples make up a model's input, as views that overlap in memory."""

from __future__ import annotations

import math

import numpy as np

from ..graph import Array, Shape, Tensor


def fills_in_order(width: int, shape: Shape) -> bool:
    """Tells whether rows of this width make up that shape without being torn apart."""
    axes, size = [length for length in shape if length != 1], math.prod(shape)
    if len(axes) < 2:
        return size > 0 and width > 0 and size % width == 0
    return size > 0 and any(width == math.prod(axes[start:]) for start in range(len(axes)))


def is_planar(width: int, shape: Shape) -> bool:
    """Tells whether that shape has the channels first, for rows with so many of them."""
    axes = [length for length in shape if length != 1]
    return len(axes) == 2 and width == axes[0] < axes[1]


def windows_of(samples: Array, port: Tensor, hop: int) -> Array:
    """Returns a view of the inputs that contiguous rows give, `hop` rows apart."""
    width, flat = math.prod(samples.shape[1:]), samples.reshape(-1)
    if samples.ndim and port.size:
        if samples.ndim == 1 or fills_in_order(width, port.shape):
            return overlapping(flat, port.shape, hop * width)
        if is_planar(width, port.shape):
            by_rows = overlapping(flat, (port.size // width, width), hop * width)
            return by_rows.swapaxes(1, 2).reshape(len(by_rows), *port.shape)
    raise ValueError(f"the rows of samples with shape {list(samples.shape)} do not make up {port}")


def overlapping(flat: Array, shape: Shape, hop: int) -> Array:
    """Returns a view of the whole windows that start `hop` elements apart in contiguous values."""
    size = math.prod(shape)
    count, step = max((flat.size - size) // hop + 1, 0), min(hop, flat.size) * flat.itemsize
    return np.ndarray((count, size), flat.dtype, flat, 0, (step, flat.itemsize)).reshape(
        count, *shape
    )
