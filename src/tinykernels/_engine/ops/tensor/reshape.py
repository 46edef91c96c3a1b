"""Ops that keep the bytes as they are."""

from __future__ import annotations

import math

from ...graph import FLOAT32, INT8, INT16, INT32, INT64, Shape
from ...lowering import Op, Value, builtin
from ._operands import checked_axis, declared_shape, integers, moved


@builtin("RESHAPE")
def reshape(op: Op) -> None:
    # TFLM goes by the output's declared shape; only a resized model needs the requested one.
    op.check_counts(range(1, 3))
    x, output = op.input(0), op.declared()
    shape = _completed(op, x, _requested_shape(op) if op.infers_shape else output.shape)
    if math.prod(shape) != x.size == output.size and op.keeps_declared_shape:
        shape = output.shape
    if math.prod(shape) != x.size or min(shape, default=0) < 0:
        op.fail(f"{x} cannot take the shape {list(shape)}")
    op.overrule_declared_shape(shape)
    op.alias(0, x.view(shape))


def _completed(op: Op, x: Value, shape: Shape) -> Shape:
    if shape == (0,) and len(op.node.inputs) == 1:  # how old converters wrote a scalar
        return ()
    if shape.count(-1) == 1 and (known := -math.prod(shape)) > 0:
        return tuple([x.size // known if length == -1 else length for length in shape])
    return shape


def _requested_shape(op: Op) -> Shape:
    requested = op.optional_input(1)
    if requested is not None and requested.rank == 1:
        if requested.data is None and op.keeps_declared_shape:
            return declared_shape(op, requested, op.declared().rank)
        return tuple(integers(op, 1, INT32, INT64))
    new_shape = op.node.options.get("new_shape")
    return op.declared().shape if new_shape is None else tuple(map(int, new_shape))


@builtin("SQUEEZE")
def squeeze(op: Op) -> None:
    op.check_counts(1)
    x, named = op.input(0), op.node.options.get("squeeze_dims")
    axes = [] if named is None else [checked_axis(op, int(axis), x.rank) for axis in named]
    if any(x.shape[axis] != 1 for axis in axes):
        op.fail(f"axes {axes} of {x} must have length 1")
    shape = [n for axis, n in enumerate(x.shape) if (axis not in axes if axes else n != 1)]
    op.alias(0, x.view(tuple(shape)))


@builtin("EXPAND_DIMS")
def expand_dims(op: Op) -> None:
    op.check_counts(2)
    x = moved(op, 0, FLOAT32, INT8, INT16)
    axis = checked_axis(op, integers(op, 1, count=1)[0], x.rank + 1)
    op.alias(0, x.view((*x.shape[:axis], 1, *x.shape[axis:])))
