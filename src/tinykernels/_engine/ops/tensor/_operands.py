"""Checks that the ops of this family share."""

from __future__ import annotations

from ...graph import FLOAT32, INT8, INT16, INT32, INT64, DType, Shape, Tensor
from ...limits import MAX_RANK
from ...lowering import Op, Value

COMMON_TYPES = (FLOAT32, INT8, INT16, INT32)


def moved(op: Op, index: int, *tflm_types: DType) -> Value:
    """Returns an input whose elements are only moved.

    Under the LiteRT target, any type of number.
    """
    return op.input(index) if op.target.is_litert else op.input(index, *tflm_types)


def most_axes(op: Op, in_tflm: int) -> int:
    return MAX_RANK if op.target.is_litert else in_tflm


def integers(op: Op, index: int, *dtypes: DType, count: int | None = None) -> list[int]:
    """Returns a constant input, flattened. In TFLM it is int32, unless `dtypes` says otherwise."""
    usual = (INT32, INT64) if op.target.is_litert else (INT32,)
    values: list[int] = op.constant(index, *(dtypes or usual)).ravel().tolist()
    if count is not None:
        check_size(op, op.input(index), count)
    return values


def checked_axis(op: Op, axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        op.fail(f"axis {axis} is out of range for {rank} axes")
    return axis % rank


def check_same_quantization(op: Op, tensor: Tensor, output: Tensor) -> None:
    if (tensor.scale, tensor.zero_point) != (output.scale, output.zero_point):
        op.fail(
            f"{tensor} must have the output's scale {output.scale} and zero point "
            f"{output.zero_point}, found {tensor.scale} and {tensor.zero_point}"
        )


def check_size(op: Op, tensor: Tensor, count: int) -> None:
    if tensor.size != count:
        op.fail(f"expected {count} value{'' if count == 1 else 's'}, found {tensor}")


def declared_shape(op: Op, operand: Tensor, rank: int) -> Shape:
    """Returns the output's shape, where `operand` would decide it but arrives only at run time."""
    is_open = op.target.is_litert and -1 in (op.declared().shape_signature or ())
    if is_open or not op.keeps_declared_shape:
        op.fail(f"the output's shape depends on the data, since {operand} is not a constant")
    op.check_rank(op.declared(), rank)
    return op.declared().shape
