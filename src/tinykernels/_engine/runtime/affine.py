"""Whole arrays between real and stored values, with the arithmetic of QUANTIZE and DEQUANTIZE."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ..._native import Converter
from ..._native.float_mode import default_float_mode
from .. import settings
from ..graph import FLOAT32, FLOAT64, Array, DType
from ..program.declarations import find_kernel

_BELOW_HALF = np.nextafter(0.5, 0)  # adding 0.5 itself would round this number up to 1


@default_float_mode()
def levels(real: Array, scale: Any, zero_point: Any) -> Array:
    """Returns the nearest stored values, as float64 that no type limits yet.

    A scale of 0 counts as 1.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        if np.any(scale):
            real = real.astype(FLOAT32) / np.asarray(scale, FLOAT32)
        steps = real.astype(FLOAT64)
        return np.asarray(np.trunc(steps + np.copysign(_BELOW_HALF, steps)) + zero_point)


def saturated(whole: Array, dtype: DType) -> Array:
    if np.isnan(whole).any():
        raise ValueError(f"NaN cannot be stored as {dtype}")
    limits = np.iinfo(dtype)
    highest = np.nextafter(limits.max + 1.0, 0)  # float64 cannot hold the largest int64
    return np.asarray(np.clip(whole, limits.min, highest).astype(dtype))


@functools.cache
def converter(isa: str | None = None) -> Converter:
    """Returns the kernels for the usual types with one scale. NumPy does all else."""
    names = "store_reals", "dequantize_i8", "dequantize_u8", "dequantize_i16"
    return Converter(*(find_kernel(name, isa or settings.isa()).function for name in names))


def quantize(real: Array, dtype: DType, scale: Any, zero_point: Any) -> Array:
    if isinstance(scale, float):
        stored: Array = converter().quantize(real, dtype, scale, zero_point)
        if stored is not NotImplemented:
            return stored
    with default_float_mode(), np.errstate(over="ignore", invalid="ignore"):
        if dtype.kind in "iu":
            return saturated(levels(real, scale, zero_point), dtype)
        return real.astype(dtype)


def dequantize(stored: Array, scale: Any, zero_point: Any) -> Array:
    with default_float_mode(), np.errstate(over="ignore", invalid="ignore"):
        if stored.dtype.kind in "iu" and np.any(scale):
            return np.asarray((stored.astype(FLOAT64) - zero_point) * scale, FLOAT32)
        return stored.astype(FLOAT32)
