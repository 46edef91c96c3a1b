"""The signal ops without state. Each runs its node over the frames of all leading axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ..._engine.graph import INT16, INT32, UINT32, UINT64, Array, Node, Tensor
from ..._engine.runtime.arguments import as_array, as_bounded, as_integer, as_real, as_typed_array
from ..audio import nodes
from ..kernels.base import apply
from .tables import checked_filter_bank

_LEAST_SCALED_WEIGHT = 16


def window(input_tensor: Any, weight_tensor: Any, shift: int | None = None) -> Any:
    """Returns int16 frames times int16 weights, shifted right and saturated.

    Weights that are scaled up, as the window builders give them, need the builder's `shift`.
    float32 frames take float32 weights and ignore `shift`, as the window builders do.
    """
    x = _frames(input_tensor)
    weights = as_typed_array(weight_tensor, x.dtype, "the weights")
    if weights.shape != x.shape[-1:]:
        raise ValueError(
            f"the weights must have shape [{x.shape[-1]}], found {list(weights.shape)}"
        )
    if shift is None and x.dtype.kind == "i" and (weights >= _LEAST_SCALED_WEIGHT).any():
        raise ValueError(
            f"weights of up to {weights.max()} would saturate the frames; pass the shift that they "
            "were scaled by, or shift=0 if they are not scaled"
        )
    bits = 0 if shift is None else as_integer(shift, "shift")
    return _on_frames(_window_node, (x,), weights.tobytes(), bits)


def fft_auto_scale(input_tensor: Any) -> Any:
    """Shifts each int16 frame left as far as it fits. Returns the frames and their int32 shifts."""
    return _on_frames(nodes.fft_auto_scale, (_frames(input_tensor),))


def rfft(input_tensor: Any, fft_length: int) -> Any:
    """Returns the spectrum of int16, int32 or float32 frames, which are padded with zeros to
    `fft_length`.

    It has fft_length + 2 values: real and imaginary parts in turn. Integers are divided by
    `fft_length`, which must be even, at least 4, and have no prime factor above 5.
    """
    return _on_frames(nodes.rfft, (_frames(input_tensor),), as_integer(fft_length, "fft_length"))


def irfft(input_tensor: Any, fft_length: int) -> Any:
    """Returns the inverse of `rfft` for float32. Integers are divided by `fft_length` once more."""
    x, length = _frames(input_tensor), as_integer(fft_length, "fft_length")
    if x.shape[-1] != length + 2:
        raise ValueError(
            f"the last axis must have fft_length + 2 = {length + 2} values, found {x.shape[-1]}"
        )
    return _on_frames(nodes.irfft, (x,), length)


def energy(input_tensor: Any, start_index: int = 0, end_index: int = -1) -> Any:
    """Returns the uint32 squared magnitudes of an int16 spectrum. Bins outside the range are zero.

    An `end_index` of -1 includes the last bin.
    """
    x, end = _frames(input_tensor, INT16), as_integer(end_index, "end_index")
    if x.shape[-1] % 2:
        raise ValueError(f"the last axis must hold pairs of values, found {x.shape[-1]}")
    start = as_integer(start_index, "start_index")
    return _on_frames(nodes.energy, (x,), start, x.shape[-1] // 2 if end == -1 else end)


def filter_bank(
    input_tensor: Any,
    sample_rate: float,
    num_channels: int,
    lower_band_limit: float,
    upper_band_limit: float,
) -> Any:
    """Returns the uint64 mel channels of uint32 energies, which cover 0 Hz to half the sample
    rate.
    """
    band = sample_rate, num_channels, lower_band_limit, upper_band_limit
    return _on_frames(_filter_bank_node, (_frames(input_tensor),), *band)


def filter_bank_square_root(input_tensor: Any, scale_bits: Any) -> Any:
    """Returns the uint32 roots of uint64 channels, shifted right by `fft_auto_scale`'s shifts.

    `scale_bits` is one integer, or an int32 for each frame.
    """
    x = _frames(input_tensor, UINT64)
    if isinstance(scale_bits, int | np.integer):
        shifts = np.empty(x.shape[:-1], INT32)
        shifts.fill(as_bounded(scale_bits, "scale_bits", 0, 31))
    else:
        shifts = as_typed_array(scale_bits, INT32, "scale_bits")
        if shifts.ndim == 0:
            return filter_bank_square_root(x, int(shifts))
        _check_shape(shifts, x.shape[:-1], "scale_bits")
        for extreme in (shifts.min(initial=0), shifts.max(initial=0)):
            as_bounded(extreme, "scale_bits", 0, 31)
    return _on_frames(nodes.square_root, (x, shifts))


def pcan(
    input_tensor: Any,
    noise_estimate: Any,
    strength: float,
    offset: float,
    gain_bits: int,
    smoothing_bits: int,
    input_correction_bits: int,
) -> Any:
    """Normalizes uint32 channels by the noise that `FilterBankSpectralSubtraction` estimated."""
    x = _frames(input_tensor, UINT32)
    noise = as_typed_array(noise_estimate, UINT32, "noise_estimate")
    _check_shape(noise, x.shape, "noise_estimate")
    return _on_frames(
        nodes.pcan,
        (x, noise),
        as_real(strength, "strength", 0, 1e30),
        as_real(offset, "offset", 0, 1e30),
        as_bounded(gain_bits, "gain_bits", 0, 31),
        as_integer(smoothing_bits, "smoothing_bits"),
        as_integer(input_correction_bits, "input_correction_bits"),
    )


def filter_bank_log(input_tensor: Any, output_scale: int, input_correction_bits: int) -> Any:
    """Returns `output_scale * ln(x << input_correction_bits)` of uint32 channels, as int16."""
    scale = as_integer(output_scale, "output_scale")
    bits = as_integer(input_correction_bits, "input_correction_bits")
    return _on_frames(nodes.log, (_frames(input_tensor),), scale, bits)


def _window_node(x: Tensor, weights: bytes, shift: int) -> Node:
    return nodes.window(x, np.frombuffer(weights, x.dtype), shift)


def _filter_bank_node(x: Tensor, *band: Any) -> Node:
    return nodes.filter_bank(x, checked_filter_bank(x.size, *band))


def _frames(data: Any, dtype: Any = None) -> Array:
    x = as_array(data) if dtype is None else as_typed_array(data, dtype)
    if x.ndim == 0:
        raise ValueError("the input needs at least one axis, found a scalar")
    return x


def _check_shape(array: Array, shape: tuple[int, ...], name: str) -> None:
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {list(shape)}, found {list(array.shape)}")


def _on_frames(
    make_node: Callable[..., Node], arrays: tuple[Array, ...], *parameters: Hashable
) -> Any:
    # All arrays start with the leading axes of the first.
    if arrays[0].ndim <= 2:
        return apply(make_node, arrays, *parameters, timed=arrays[0].ndim == 2)
    leading = arrays[0].shape[:-1]
    rows = tuple(x.reshape(math.prod(leading), *x.shape[len(leading) :]) for x in arrays)
    results = apply(make_node, rows, *parameters, timed=True)
    if isinstance(results, tuple):
        return tuple(y.reshape(leading + y.shape[1:]) for y in results)
    return results.reshape(leading + results.shape[1:])
