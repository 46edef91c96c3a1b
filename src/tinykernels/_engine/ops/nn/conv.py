"""CONV_2D. Follows tensorflow/lite/micro/kernels/conv_common.cc."""

from __future__ import annotations

from ...lowering import Op, Value, builtin
from ._product import convolve
from ._weights import Operands, check_bias, filter_finish, has_wide_sums, weighted_operands
from ._window import Window, window_of


@builtin("CONV_2D")
def conv_2d(op: Op) -> None:
    op.check_counts(range(2, 4))
    x, weights, bias = operands = weighted_operands(op)
    y, window = conv_output(op, operands)
    finish = filter_finish(op, x, y, weights, has_wide_sums(op, x, bias))
    convolve(op, x, weights, bias, y, window, finish)


def conv_output(op: Op, operands: Operands) -> tuple[Value, Window]:
    x, weights, bias = operands
    op.check_rank(weights, 4)
    channels, height, width, depth = weights.shape
    window = window_of(op, x, height, width)
    if not (x.shape[3] and weights.size) or x.shape[3] % depth or channels % (x.shape[3] // depth):
        op.fail(f"the channels of the input {x} do not divide among the weights {weights}")
    check_bias(op, bias, channels)
    return op.output(0, (x.shape[0], *window.output_shape, channels)), window
