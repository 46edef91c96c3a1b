"""RFFT2D, and the parts of complex numbers. Follows rfft2d.cc and complex_support.cc."""

from __future__ import annotations

import math

import numpy as np

from ...graph import COMPLEX64, FLOAT32, FLOAT64, INT32, Array
from ...limits import MAX_RANK
from ...lowering import Op, litert
from ...numerics.portable_math import cos_and_sin
from ..elementwise._steps import map_elements
from ..tensor._operands import integers
from ..tensor._strided import Strided, give
from ._compose import apply


@litert("RFFT2D")
def rfft_2d(op: Op) -> None:
    op.check_counts(2)
    x, (height, width) = op.input(0, FLOAT32), integers(op, 1, count=2)
    op.check_rank(x, 2, MAX_RANK)
    if height < 1 or width < 2 or height.bit_count() != 1 or width.bit_count() != 1:
        op.fail(f"the lengths must be powers of two, the last at least 2, found {[height, width]}")
    y = op.output(0, (*x.shape[:-2], height, width // 2 + 1), COMPLEX64)
    images = math.prod(x.shape[:-2])
    x = x.view((images, *x.shape[-2:]))
    kept = np.minimum(x.shape, (images, height, width)).astype(INT32)
    x = apply(op, "SLICE", [x, np.zeros(3, INT32), kept], FLOAT32)
    border = np.array([[0, 0], [0, height - kept[1]], [0, width - kept[2]]], INT32)
    op.step(
        "rfft2d",
        input=apply(op, "PAD", [x, border], FLOAT32),
        turns=turns_for(op, max(height, width)),
        output=y,
        spectra=op.scratch(((height + 1) * (width + 4) + 2 * height,), FLOAT64),
        images=images,
        height=height,
        width=width,
        other_work=8 * y.size * (height * width).bit_length(),
    )


def turns_for(op: Op, length: int) -> Array:
    turns = op.zeros((length, 2), FLOAT64)
    half = length // 2
    op.reserve(8 * turns.nbytes)
    cosines, sines = cos_and_sin(np.arange(half) * (math.pi / half))
    turns[half:, 0], turns[half:, 1] = cosines, -sines
    while half := half // 2:
        turns[half : 2 * half] = turns[2 * half : 4 * half : 2]
    return turns


@litert("REAL", "IMAG")
def part(op: Op) -> None:
    op.check_counts(1)
    x, index = op.input(0, COMPLEX64), int(op.name == "IMAG")
    pairs = Strided.of(x.view((x.size, 2), FLOAT32))
    give(op, 0, pairs.along(1, range(index, index + 1)), x.shape)


@litert("COMPLEX_ABS")
def magnitude(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, COMPLEX64)
    map_elements(op, "complex_abs", x, op.output(0, x.shape, FLOAT32))
