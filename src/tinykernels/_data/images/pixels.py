"""The real values that a model was trained to see for pixels from 0 to 255."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._engine.graph import UINT8, Array, Graph, Tensor
from ..normalizing import two_lists
from ..spelling import given
from ..values import held_range, quantized_input

_PRESETS = {"imagenet": "0.485,0.456,0.406/0.229,0.224,0.225"}
_USUAL_RANGES = (0, 255), (0, 1), (-1, 1)
_TOLERANCE = 0.02  # of the range: calibration may have met no pure black or white
_FORMS = "0:255, 0:1, -1:1, another LOW:HIGH, MEAN/DEVIATION or imagenet"


class Pixels(NamedTuple):
    """real = (pixel / white * span + low - mean) / deviation"""

    name: str
    low: float
    span: float
    mean: tuple[float, ...] = (0,)  # for all channels, or for each
    deviation: tuple[float, ...] = (1,)

    def real(self, pixels: Array) -> Array:
        # The channels are the last axis.
        with np.errstate(over="ignore", invalid="ignore"):
            ranged = pixels.astype(np.float64) * self.span / 255 + self.low
            return np.asarray((ranged - self.mean) / self.deviation)


def parse_pixels(text: str) -> Pixels:
    text = _PRESETS.get(text.strip().lower(), text)
    if (ends := two_lists(text, ":")) and len(ends[0]) == len(ends[1]) == 1 and ends[0] != ends[1]:
        (low,), (high,) = ends
        return Pixels(f"{low:g}:{high:g}", low, high - low)
    if (parts := two_lists(text, "/")) and min(parts[1]) > 0:
        white = 1 if max(parts[0] + parts[1]) <= 1 else 255
        mean, deviation = (",".join(f"{value:g}" for value in part) for part in parts)
        return Pixels(f"0:{white}, less {mean}, over {deviation}", 0, white, *parts)
    raise ValueError(f"expected {_FORMS}, found {text!r}")


def infer_pixels(graph: Graph) -> Pixels:
    """Returns the range that the input's quantization covers.

    Raises ValueError if it is no usual one.
    """
    port = quantized_input(graph)
    if port is None:
        if graph.inputs[0].dtype == UINT8:
            return parse_pixels("0:255")
        found = "its input is not quantized"
    else:
        low, high = held_range(port)
        ranges = [r for r in _USUAL_RANGES if _covers(port, low, high, *r)]
        if len(ranges) == 1:
            return parse_pixels("{}:{}".format(*ranges[0]))
        found = f"its input holds {low:.4g} to {high:.4g}"
        if abs(low + 2.118) + abs(high - 2.64) < 0.1:
            found += ", much as imagenet gives"
    raise ValueError(
        f"cannot tell how the model wants its pixels, since {found}; "
        f"pass {given('pixels')} with {_FORMS}"
    )


def _covers(port: Tensor, low: float, high: float, black: float, white: float) -> bool:
    if port.dtype.itemsize > 1 and not port.zero_point:  # symmetric, so the low end says nothing
        low = black
    return max(abs(low - black), abs(high - white)) <= _TOLERANCE * (white - black)
