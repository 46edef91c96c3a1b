"""The ops that work along given axes: sums, means, extremes, their indices and running sums."""

from __future__ import annotations

from typing import Any

from ...graph import BOOL, FLOAT32, INT8, INT16, INT32, DType, Shape
from ...limits import MAX_RANK
from ...lowering import Op, Value, builtin, typed
from ...numerics.quantization import f32, quantize_multiplier, scale_of, zero_point_of
from ..tensor._operands import declared_shape

_VECTOR_SLACK = 32


@builtin("MEAN", "SUM")
def mean_or_sum(op: Op) -> None:
    fields = reduction(op, FLOAT32, INT8, INT16)
    x, y = fields["input"], fields["output"]
    if x.dtype == FLOAT32:
        op.step(typed(op.name.lower(), FLOAT32), **fields)
        return
    fields |= {"input_zero_point": zero_point_of(x), "output_zero_point": zero_point_of(y)}
    fields |= {"is_mean": op.name == "MEAN"}
    if op.target.float_scaled_sums:
        op.step(
            typed("float_scaled_sum", x.dtype),
            **fields,
            sums=op.scratch((y.size,), INT32),
            scale=f32(scale_of(x) / scale_of(y)),
            keeps_quantization=(x.scale, x.zero_point) == (y.scale, y.zero_point),
            fused=op.target.fused,
        )
        return
    multiplier, shift = quantize_multiplier(scale_of(x) / scale_of(y))
    sums = op.scratch((y.size + _VECTOR_SLACK,), INT32)
    op.step(
        typed("quantized_sum", x.dtype), **fields, sums=sums, multiplier=multiplier, shift=shift
    )


@builtin("REDUCE_MAX", "REDUCE_MIN")
def reduce_extreme(op: Op) -> None:
    fields = reduction(op, FLOAT32, INT8)
    x, y = fields["input"], fields["output"]
    if x.dtype == INT8 and (x.scale, x.zero_point) != (y.scale, y.zero_point):
        op.fail(
            f"{y} must have its input's scale and zero point, {x.scale} and {x.zero_point}; "
            f"found {y.scale} and {y.zero_point}"
        )
    op.step(typed(op.name.lower(), x.dtype), **fields)


@builtin("REDUCE_ALL")
def reduce_all(op: Op) -> None:
    op.step("reduce_all_bool", **reduction(op, BOOL))


@builtin("ARG_MAX", "ARG_MIN")
def arg_extreme(op: Op) -> None:
    x, axis = _input_and_axis(op)
    y = op.output(0, _reduced_shape(op, x, axis.view(()), keep_dims=False), INT32)
    op.step(
        typed("arg_extreme", x.dtype),
        **_one_call(x, y),
        axis=axis,
        outputs=y.size,
        wants_largest=op.name == "ARG_MAX",
    )


@builtin("CUMSUM")
def cumsum(op: Op) -> None:
    x, axis = _input_and_axis(op)
    if axis.size != 1:
        op.fail(f"expected one axis, found {axis}")
    known_axes(op, x, axis)
    y = op.output(0, x.shape, x.dtype)
    is_quantized = x.dtype == INT8
    multiplier, shift = quantize_multiplier(
        2 * scale_of(x) / ((1 << 20) * scale_of(y)) if is_quantized else 0
    )
    if shift > 0:
        op.fail(f"the scale of {y} is too small for its input's: {y.scale} against {x.scale}")
    op.step(
        typed("cumsum", x.dtype),
        **_one_call(x, y),
        axis=axis,
        input_zero_point=zero_point_of(x) if is_quantized else 0,
        output_zero_point=zero_point_of(y) if is_quantized else 0,
        multiplier=multiplier,
        shift=shift,
        exclusive=op.option("exclusive"),
        reverse=op.option("reverse"),
    )


def _one_call(x: Value, y: Value) -> dict[str, Any]:
    return {"input": x, "output": y, "calls": 1, "shape": x.shape, "rank": x.rank}


def reduction(op: Op, *dtypes: DType) -> dict[str, Any]:
    """Returns the fields of TK_REDUCE_FIELDS."""
    op.check_counts(2)
    x, axes = op.input(0, *dtypes), op.input(1, INT32)
    shape = _reduced_shape(op, x, axes, keep_dims=bool(op.option("keep_dims")))
    y = op.output(0, shape, x.dtype, any_layout=True)
    return _one_call(x, y) | {"axes": axes, "axis_count": axes.size, "outputs": y.size}


def _input_and_axis(op: Op) -> tuple[Value, Value]:
    op.check_counts(2)
    x, axis = op.input(0, FLOAT32, INT8), op.input(1, INT32)
    op.check_rank(x, 1, MAX_RANK)
    if axis.size == 0:
        op.fail(f"expected one axis, found {axis}")
    return x, axis


def known_axes(op: Op, x: Value, axes: Value) -> set[int] | None:
    """Returns the axes, or None if they arrive at run time, where C checks them.

    TFLM ignores the axes of a scalar.
    """
    if axes.data is None:
        return None
    given = set(axes.data.ravel().tolist()) if x.rank else set()
    for axis in given:
        if not -x.rank <= axis < x.rank:
            op.fail(f"{x} has no axis {axis}")
    return {axis % x.rank for axis in given}


def _reduced_shape(op: Op, x: Value, axes: Value, *, keep_dims: bool) -> Shape:
    reduced = known_axes(op, x, axes)
    if reduced is None:
        if op.target.is_litert:
            return declared_shape(op, axes, op.declared().rank)
        return op.declared().shape
    if keep_dims:
        return tuple(1 if axis in reduced else n for axis, n in enumerate(x.shape))
    return tuple(n for axis, n in enumerate(x.shape) if axis not in reduced)
