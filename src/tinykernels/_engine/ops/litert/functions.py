"""Functions of one number, and types of them, that TFLM lacks.

Follows activations.cc, elementwise.cc, exp.cc, sign.cc and bucketize.cc in tflite/kernels, and
LUTPopulate in its internal/common.h.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...graph import FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, Array, Node
from ...lowering import Op, Value, litert
from ...numerics.quantization import f32, integer_range, round_half_away, scale_of, zero_point_of
from ..elementwise._steps import (
    map_elements,
    map_pairs,
    map_slow_function,
    requantize,
    require_symmetric,
    scaling,
    unary_operands,
)
from ._compose import apply, cast, takes

Curve = Callable[[Array], Array]  # from float32 to float32

_BOUNDS = {"RELU_N1_TO_1": (-1.0, 1.0), "RELU_0_TO_1": (0.0, 1.0), "RELU6": (0.0, 6.0)}
_SEGMENTS = 512  # of an int16 table


def _kernel_curve(op: Op, kernel: str) -> Curve:
    def curve(reals: Array) -> Array:
        results = np.empty_like(reals)
        op.compute(kernel, input=reals, output=results, count=reals.size)
        return results

    return curve


@litert("GELU")
def gelu(op: Op) -> None:
    x, y = unary_operands(op, FLOAT32, INT8, UINT8, INT16)
    kernel = "gelu_tanh" if op.option("approximate") else "gelu"
    if x.dtype == FLOAT32:
        map_elements(op, f"{kernel}_f32", x, y)
    else:
        _look_up(op, x, y, _kernel_curve(op, f"{kernel}_entries"))


@litert("EXP", when=takes(INT8, INT16))
@litert("TANH", when=takes(UINT8))
def tabulated(op: Op) -> None:
    _look_up(op, *unary_operands(op), _kernel_curve(op, f"{op.name.lower()}_f32"))


@litert("LOGISTIC", when=takes(UINT8))
def logistic(op: Op) -> None:
    exp = _kernel_curve(op, "exp_f32")
    _look_up(op, *unary_operands(op), lambda reals: 1 / (1 + exp(-reals)))


@litert("LOG", when=takes(INT8, INT16))
def logarithm(op: Op) -> None:
    x, y = unary_operands(op)
    log = _kernel_curve(op, "log_f32")
    least = np.float32((integer_range(y.dtype)[0] - zero_point_of(y)) * scale_of(y))
    _look_up(op, x, y, lambda reals: np.where(reals > 0, log(reals), least))


@litert("SQRT", when=takes(INT8, INT16))
def square_root(op: Op) -> None:
    # LiteRT truncates, and fails on a negative number. That gives the lowest value here.
    x, y = unary_operands(op)
    roots = apply(op, "SQRT", [apply(op, "DEQUANTIZE", [x], FLOAT32)], FLOAT32)
    steps = apply(
        op, "FLOOR", [apply(op, "DIV", [roots, np.array(scale_of(y), FLOAT32)], FLOAT32)], FLOAT32
    )
    kernel = "quantize_i8" if y.dtype == INT8 else "quantize_i16"
    map_elements(op, kernel, steps, y, scale=1.0, zero_point=zero_point_of(y))


def _look_up(op: Op, x: Value, y: Value, curve: Curve) -> None:
    with np.errstate(all="ignore"):
        if x.dtype == INT16:
            require_symmetric(op, x, y)
            ends = _segment_ends(x, y, curve)
            if not map_slow_function(
                op, "interpolate_i16", x, y, integer_range(INT16)[0], table=ends
            ):
                map_elements(op, "interpolate_i16", x, y, table=ends)
        else:
            map_elements(op, "lookup", x, y, table=_byte_table(x, y, curve))


def rounded(reals: Array) -> Array:
    """Rounds as roundf does."""
    wide = reals.astype(FLOAT64)
    result: Array = np.trunc(wide + np.copysign(0.5, wide)).astype(FLOAT32)
    return result


def _byte_table(x: Value, y: Value, curve: Curve) -> Array:
    stored = np.arange(256, dtype=UINT8).view(x.dtype).astype(FLOAT32)
    reals = curve(scale_of(x) * (stored - zero_point_of(x)))
    steps = rounded(reals * f32(1 / scale_of(y))) + zero_point_of(y)
    low, high = integer_range(y.dtype)
    # Beyond int32, LiteRT's result depends on the CPU: ARM saturates too.
    table: Array = np.clip(np.nan_to_num(steps), low, high).astype(y.dtype).view(UINT8)
    return table


def _segment_ends(x: Value, y: Value, curve: Curve) -> Array:
    # Each is moved by half of what interpolation would miss in the middle of its segment.
    low, high = integer_range(INT16)
    first, last = f32(low * scale_of(x)), f32(high * scale_of(x))
    step = f32(last - first) / _SEGMENTS
    to_steps = f32(65536 / f32(f32(high * scale_of(y)) - f32(low * scale_of(y))))
    places = first + np.arange(_SEGMENTS + 1, dtype=FLOAT32) * step
    values = curve(places) * to_steps
    ends = rounded(values)
    middles = rounded(curve(places[:-1] + step / 2) * to_steps)
    ends[:-1] -= rounded((rounded((values[1:] + ends[:-1]) / 2) - middles) / 2)
    ends[-1:] = rounded(curve(np.array([last], FLOAT32)) * to_steps)
    table: Array = np.clip(np.nan_to_num(ends, nan=high), low, high).astype(INT16)
    return table


def _changes_scale(node: Node) -> bool:
    """Tells whether the output has its own scale, which TFLM's RELU6 ignores."""
    tensors = [tensor for tensor in (*node.inputs, *node.outputs) if tensor]
    return takes(INT8, INT16)(node) and len({(t.scale, t.zero_point) for t in tensors}) > 1


@litert("RELU_N1_TO_1", "RELU_0_TO_1")
@litert("RELU6", when=_changes_scale)
def clamp(op: Op) -> None:
    x, y = unary_operands(op, FLOAT32, INT8, UINT8, INT16)
    low, high = _BOUNDS[op.name]
    if x.dtype == FLOAT32:
        map_pairs(op, "mul_f32", x, Value.constant(np.ones((), FLOAT32)), y, low=low, high=high)
        return
    fields = scaling(x, y, op.rounded(scale_of(x) / scale_of(y)))
    low, high = (y.zero_point + round_half_away(f32(bound / y.scale)) for bound in (low, high))
    fields |= {"low": max(fields["low"], int(low)), "high": min(fields["high"], int(high))}
    requantize(op, x, y, **fields)


@litert("SIGN")
def sign(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, FLOAT32, INT32)
    signs = op.temporary(x.shape, FLOAT32)
    map_elements(op, "sign_f32", cast(op, x, FLOAT32), signs)
    op.alias(0, cast(op, signs, x.dtype))


@litert("NEG", "ABS", when=takes(INT32, INT64))
def integer_function(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0)
    y = apply(op, "MUL", [x, np.array(-1, x.dtype)], x.dtype)
    op.alias(0, apply(op, "MAXIMUM", [x, y], x.dtype) if op.name == "ABS" else y)


@litert("BUCKETIZE")
def bucketize(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, FLOAT32, FLOAT64, INT32, INT64)
    boundaries = np.array(op.node.options.get("boundaries", ()), FLOAT32)
    if (boundaries[1:] < boundaries[:-1]).any():
        op.fail("its boundaries must be sorted")
    reals = x if x.dtype == FLOAT64 else cast(op, cast(op, x, FLOAT32), FLOAT64)
    y = op.output(0, x.shape, INT32)
    map_elements(
        op, "bucketize_f64", reals, y, boundaries=boundaries, boundary_count=boundaries.size
    )
