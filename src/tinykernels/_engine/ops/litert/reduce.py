"""Reductions and rankings, and types of them, that TFLM lacks.

Follows reduce.cc, cumsum.cc, arg_min_max.cc and topk_v2.cc in tflite/kernels.
"""

from __future__ import annotations

import math

import numpy as np

from ...graph import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8, Shape
from ...limits import MAX_RANK
from ...lowering import Op, Value, litert, typed
from ...numerics.quantization import quantize_multiplier, scale_of, zero_point_of
from ..elementwise._steps import requantize, scaling
from ..nn.reduce import arg_extreme, known_axes, reduction
from ..tensor._operands import checked_axis, integers
from ._compose import again, apply, axis_last, cast, retyped, takes

_LONGEST_KEYED_ROW = 1 << 24  # see csrc/simd/integer/top_one.c


@litert("SUM", "MEAN", when=takes(INT32, INT64))
@litert("REDUCE_MAX", "REDUCE_MIN", when=takes(INT16, INT32, INT64))
@litert("REDUCE_PROD")
def reduce_plain(op: Op) -> None:
    """Sums and products of integers go through int64."""
    op.check_counts(2)
    x = op.input(0, FLOAT32, INT8, INT16, INT32, INT64)
    if op.name == "REDUCE_PROD" and x.dtype.itemsize <= 2 and x.quantization:
        _quantized_product(op, x)
        return
    wide = x.dtype if x.dtype == FLOAT32 or op.name in ("REDUCE_MAX", "REDUCE_MIN") else INT64
    inputs = cast(op, x, wide), op.node.inputs[1]
    (y,) = again(op, inputs, [retyped(op.declared(), wide)], _fold)
    op.alias(0, cast(op, y, x.dtype))


def _fold(op: Op) -> None:
    fields = reduction(op)
    op.step(typed(op.name.lower(), fields["input"].dtype), **fields)


def _quantized_product(op: Op, x: Value) -> None:
    op.constant(1, INT32)
    y, axes = reduction(op)["output"], sorted(known_axes(op, x, op.input(1)) or ())
    if not x.size:
        op.copy(None, y)
        return
    length = x.size // y.size
    multiplier, shift = quantize_multiplier(scale_of(x) / scale_of(y) ** (1 / length))
    if shift >= 8:
        op.fail(f"the scale of {y} is too small for its input's: {y.scale} against {x.scale}")
    stored = cast(op, axis_last(op, x, *axes), INT32)
    factors = apply(op, "SUB", [stored, np.array(zero_point_of(x), INT32)], INT32)
    products = op.temporary(y.shape, INT32)
    op.step(
        "quantized_product",
        input=factors,
        output=products,
        rows=y.size,
        length=length,
        multiplier=multiplier,
        shift=shift,
    )
    # Far enough to saturate, and too near for the doubling in a multiplier of one to overflow.
    for name, bound in ("MINIMUM", 1 << 20), ("MAXIMUM", -(1 << 20)):
        products = apply(op, name, [products, np.array(bound, INT32)], INT32)
    requantize(op, products, y, **scaling(products, y, 1))


@litert("REDUCE_ANY")
def reduce_any(op: Op) -> None:
    op.check_counts(2)
    is_false = apply(op, "LOGICAL_NOT", [op.input(0, BOOL)], BOOL)
    none = apply(op, "REDUCE_ALL", [is_false, op.input(1)], op.declared(), **op.node.options)
    op.alias(0, apply(op, "LOGICAL_NOT", [none], BOOL))


@litert("CUMSUM", when=takes(INT32, INT64))
def running_sum(op: Op) -> None:
    op.check_counts(2)
    x = op.input(0)
    axis = checked_axis(op, integers(op, 1, count=1)[0], x.rank)
    rows = cast(op, axis_last(op, x, axis), INT64)
    sums = op.temporary(rows.shape, INT64)
    op.step(
        "running_sum_i64",
        input=rows,
        output=sums,
        rows=math.prod(rows.shape[:-1]),
        length=x.shape[axis],
        exclusive=op.option("exclusive"),
        reverse=op.option("reverse"),
    )
    op.alias(0, cast(op, axis_last(op, sums, *range(axis, x.rank - 1)), x.dtype))


@litert("ARG_MAX", "ARG_MIN")
def position_of_extreme(op: Op) -> None:
    op.check_counts(2)
    op.check_type(op.declared(), INT32, INT64)
    x, axis = op.input(0, FLOAT32, INT8, INT16, INT32, BOOL), op.input(1, INT32, INT64)
    op.check_rank(x, 1, MAX_RANK)
    x = x.view(x.shape, INT8) if x.dtype == BOOL else x
    is_last = axis.data is not None and axis.data.ravel().tolist() in ([-1], [x.rank - 1])
    if x.size and (
        x.dtype in (INT16, INT32) or (op.name == "ARG_MAX" and is_last and _is_keyed(op, x))
    ):
        rows = axis_last(op, x, checked_axis(op, integers(op, 1, count=1)[0], x.rank))
        if op.name == "ARG_MIN":
            rows = apply(op, "NEG", [cast(op, rows, INT64)], INT64)
        positions = _top_positions(op, rows, 1).view(rows.shape[:-1])
    else:
        inputs = x, cast(op, axis, INT32)
        (positions,) = again(op, inputs, [retyped(op.declared(), INT32)], arg_extreme)
    op.alias(0, cast(op, positions, op.declared().dtype))


@litert("TOPK_V2")
def top_k(op: Op) -> None:
    op.check_counts(2, outputs=2)
    x = op.input(0, FLOAT32, INT8, UINT8, INT16, INT32, INT64)
    op.check_rank(x, 1, MAX_RANK)
    op.check_type(op.declared(1), INT16, INT32)
    (k,) = integers(op, 1, INT16, INT32, count=1)
    if not 0 <= k <= x.shape[-1]:
        op.fail(f"k must be from 0 to the last length of {x}, found {k}")
    positions = _top_positions(op, x, k)
    last = x.rank - 1
    op.alias(0, apply(op, "GATHER", [x, positions], op.declared(), axis=last, batch_dims=last))
    op.alias(1, cast(op, positions, op.declared(1).dtype))


def _is_keyed(op: Op, x: Value) -> bool:
    return x.dtype == INT8 and x.shape[-1] <= _LONGEST_KEYED_ROW and op.has_kernel("top_one_i8")


def _top_positions(op: Op, x: Value, k: int) -> Value:
    shape: Shape = (*x.shape[:-1], k)
    positions = op.temporary(shape, INT32)
    if k == 1 and _is_keyed(op, x):
        kernel = "top_one_i8"
    else:
        x = cast(op, x, INT64 if x.dtype in (INT32, INT64) else FLOAT32)
        kernel = typed("top_k", x.dtype)
    rows, work = math.prod(shape[:-1]), x.size * k.bit_length()
    op.step(kernel, input=x, output=positions, rows=rows, length=x.shape[-1], k=k, other_work=work)
    return positions
