"""How the sums of a product become its outputs."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...graph import Array
from ...lowering import Value


class Clamp(NamedTuple):
    """float32: the bias is added last, then the result is clamped. By default nothing is."""

    low: float = -math.inf
    high: float = math.inf
    fused: bool = False  # whether each multiply-add rounds once


class Rescale(NamedTuple):
    """clamp(requantize(sum((x - zero) * (w - zero)) + bias) + output zero point, low, high)."""

    multipliers: Array | int  # one for each output channel, or one for all
    shifts: Array | int
    low: int
    high: int
    input_zero_point: int = 0
    weight_zero_point: int = 0
    output_zero_point: int = 0
    wide: bool = False  # int16 input only: int64 sums and bias, and tk_requantize_wide

    @property
    def fits_lanes(self) -> bool:
        # A longer shift wraps its count in TFLM and in the scalar code, but not in a vector.
        return self.wide or bool(np.asarray(self.shifts).max() <= 31)

    @property
    def rectifies(self) -> bool:
        """Tells whether csrc/simd/shared/rescale.h can take its shorter way."""
        if not self.output_zero_point == self.low <= self.high:
            return False
        return not np.asarray(self.multipliers)[np.asarray(self.shifts) >= 0].any()


class Dequantize(NamedTuple):
    """A hybrid layer's: see csrc/litert/hybrid.h. The bias is float32."""

    channel_scales: Array
    image_scales: Value
    image_zero_points: Value
    low: float
    high: float
    in_turn: bool = False


Finish = Clamp | Rescale
