"""From a front end's features to a model's int8 input."""

from __future__ import annotations

import functools
from typing import Any, Literal, get_args

import numpy as np

from ..._engine.graph import INT8, UINT16, Array
from ..._engine.runtime.arguments import as_bounded, as_real, as_typed_array
from ..._native.float_mode import default_float_mode

Method = Literal["firmware", "round", "truncate"]

FEATURE_UNIT = 0.0390625  # models are trained on features times this
_USUAL_SCALE = float.fromhex("0x1.a1a1a2p-4")  # 26 / 255 in float32


def quantize_features(
    features: Any,
    method: Method = "firmware",
    *,
    scale: float = _USUAL_SCALE,
    zero_point: int = -128,
) -> Array:
    """Returns uint16 features of any shape as int8, saturated.

    "firmware" is `(u * 256 + 333) // 666 - 128`, as in ESPHome and micro_speech; it ignores the
    model's quantization, as they do. "round" (pymicro-wakeword) and "truncate" (microWakeWord)
    start from `u * 0.0390625 / scale + zero_point`, with the values of the model's input.
    """
    array = as_typed_array(features, UINT16, "the features")
    if method not in get_args(Method):
        raise ValueError(f"method must be one of {get_args(Method)}, found {method!r}")
    if method == "firmware":
        return np.asarray(_table(method, _USUAL_SCALE, -128).take(array))
    scale = as_real(_only_value(scale), "scale", 1e-30)
    zero_point = as_bounded(_only_value(zero_point), "zero_point", -128, 127)
    return np.asarray(_table(method, scale, zero_point).take(array))


def _only_value(given: Any) -> Any:
    # The interpreters' details hold a scale or a zero point as an array of one.
    return given.item() if isinstance(given, np.ndarray) and given.size == 1 else given


@functools.lru_cache(maxsize=16)
@default_float_mode()
def _table(method: Method, scale: float, zero_point: int) -> Array:
    features = np.arange(1 << 16)
    if method == "firmware":
        levels = (features * 256 + 333) // 666 - 128
    else:
        exact = features * FEATURE_UNIT / scale + zero_point
        levels = np.rint(exact) if method == "round" else np.trunc(exact)
    table: Array = np.clip(levels, -128, 127).astype(INT8)
    return table
