"""CAST between all types, and DEQUANTIZE of float16 and of per-channel scales.

Follows cast.cc, bitcast.cc and dequantize.h in tflite/kernels.
"""

from __future__ import annotations

import numpy as np

from ...graph import (
    BOOL,
    COMPLEX64,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    Array,
    DType,
    Node,
)
from ...lowering import Op, Value, litert, typed
from ..elementwise._steps import map_elements, map_pairs
from ._compose import apply, cast, gives, is_per_channel, takes

_FURTHER_TYPES = UINT8, UINT16, INT64, FLOAT16, FLOAT64, COMPLEX64
_CAST_TYPES = *_FURTHER_TYPES, BOOL, INT8, INT16, INT32, UINT32, FLOAT32
_DIRECT_CASTS: dict[DType, tuple[DType, ...]] = {  # the first also leads to all other types
    UINT8: (INT32,),
    UINT16: (INT32,),
    INT32: (INT64,),
    UINT32: (INT64,),
    INT64: (INT32, FLOAT32, FLOAT64, BOOL),
    FLOAT32: (INT64, FLOAT64),
    FLOAT64: (INT64, FLOAT32, BOOL),
}


@litert("CAST", when=takes(*_FURTHER_TYPES))
@litert("CAST", when=gives(*_FURTHER_TYPES))
def cast_any(op: Op) -> None:
    op.check_counts(1)
    op.check_type(op.declared(), *_CAST_TYPES)
    x, target = op.input(0, *_CAST_TYPES), op.declared().dtype
    op.alias(0, x if x.dtype == target else cast(op, _closer(op, x, target), target))


def _closer(op: Op, x: Value, target: DType) -> Value:
    """Returns `x` in the next type on its way to `target`."""
    if x.dtype == COMPLEX64:
        return apply(op, "REAL", [x], FLOAT32)
    if x.dtype == FLOAT16:
        return _mapped(op, "half_cast_f32", x, FLOAT32)
    if target in (FLOAT16, COMPLEX64) and x.dtype != FLOAT32:
        return cast(op, x, FLOAT32)
    if target == FLOAT16:
        return _mapped(op, "half_cast_f16", x, FLOAT16)
    if target == COMPLEX64:
        real, border = x.view((x.size, 1)), np.array([[0, 0], [0, 1]], INT32)
        return apply(op, "PAD", [real, border], FLOAT32).view(x.shape, COMPLEX64)
    if target in (UINT8, UINT16):
        signed = cast(op, cast(op, x, INT32), INT8 if target == UINT8 else INT16)
        return signed.view(x.shape, target)
    if x.dtype not in _DIRECT_CASTS:
        return cast(op, x, INT32)
    step = target if target in _DIRECT_CASTS[x.dtype] else _DIRECT_CASTS[x.dtype][0]
    return _mapped(op, typed("cast", x.dtype, step), x, step)


def _mapped(op: Op, kernel: str, x: Value, dtype: DType) -> Value:
    map_elements(op, kernel, x, y := op.temporary(x.shape, dtype))
    return y


@litert("DEQUANTIZE", when=takes(FLOAT16))
def widen_half(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, FLOAT16)
    if x.data is None:
        map_elements(op, "half_cast_f32", x, op.output(0, x.shape, FLOAT32))
        return
    # Not left to folding, which has a budget: only constant weights are packed.
    op.reserve(2 * x.nbytes)
    with np.errstate(invalid="ignore"):
        op.alias(0, x.data.astype(FLOAT32))


def _has_channel_scales(node: Node) -> bool:
    return takes(INT8, UINT8)(node) and is_per_channel(node.input_at(0))


@litert("DEQUANTIZE", when=_has_channel_scales)
def dequantize_channels(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, INT8, UINT8, or_int4=True)
    scales, zero_points = _channel_parameters(op, x)
    steps = cast(op, x.view(x.shape), FLOAT32)
    if zero_points.any():
        steps = apply(op, "SUB", [steps, zero_points], FLOAT32)
    y = op.output(0, x.shape, FLOAT32)
    map_pairs(op, "mul_f32", steps, Value.constant(scales), y, low=-np.inf, high=np.inf)


def _channel_parameters(op: Op, x: Value) -> tuple[Array, Array]:
    """Returns the parameters as floats that broadcast against `x`."""
    assert x.quantization is not None
    scales, zero_points, axis = (
        x.quantization.scales,
        x.quantization.zero_points,
        x.quantization.axis,
    )
    if not 0 <= axis < x.rank or x.shape[axis] != scales.size:
        op.fail(f"{x} does not have {scales.size} channels along axis {axis}, one for each scale")
    zero_points = zero_points if zero_points.size == scales.size else zero_points[:1]
    shape = (-1,) + (1,) * (x.rank - 1 - axis)
    return scales.reshape(shape), zero_points.astype(FLOAT32).reshape(shape)
