"""Transposed convolutions whose sums are floats: see csrc/litert/scatter.h."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...graph import FLOAT32, INT32
from ...lowering import Op, Value
from ...numerics.quantization import float_range
from ..elementwise._steps import map_pairs
from ..nn._finish import Dequantize
from ..nn._weights import check_bias
from ..nn._window import Axis
from ..tensor._strided import dense_steps
from ._compose import apply


def transposed(op: Op, weights: Value, order: Sequence[int]) -> Value:
    """Transposes a value, and keeps a constant a constant."""
    if weights.data is None:
        return apply(op, "TRANSPOSE", [weights, np.array(order, INT32)], weights.dtype)
    op.reserve(weights.nbytes)
    return Value.constant(np.ascontiguousarray(weights.data.transpose(order)))


def scatter(
    op: Op,
    x: Value,
    weights: Value,
    bias: Value | None,
    y: Value,
    axes: Sequence[Axis],
    hybrid: Dequantize | None = None,
) -> None:
    """Scatters along three axes, with weights[taps, taps, taps, channels, depth]."""
    batches, (channels, depth), columns = y.shape[0], weights.shape[3:], axes[2]
    check_bias(op, bias, channels)
    if not y.size:
        return
    lengths = [max(a._replace(outputs=max(a.size, 1)).reach, a.before + a.outputs) for a in axes]
    whole = op.temporary((batches, *lengths, channels), FLOAT32)
    steps = dense_steps(whole.shape, 1)[1:4]
    # The taps of a row without gaps make one run.
    run_taps = columns.taps if columns.dilation == 1 else 1
    starts = [np.arange(a.taps) * a.dilation * step for a, step in zip(axes, steps, strict=True)]
    offsets = (starts[0][:, None, None] + starts[1][:, None] + starts[2][::run_taps]).astype(INT32)
    by_run = weights.view((offsets.size, run_taps * channels, depth))
    op.step(
        "scatter_products",
        macs=x.size * weights.size // depth,
        input=x,
        weights=transposed(op, by_run, (0, 2, 1)),
        offsets=offsets,
        run_scales=hybrid and np.tile(hybrid.channel_scales, run_taps),
        image_scales=hybrid and hybrid.image_scales,
        output=whole,
        batches=batches,
        cells=[axis.size for axis in axes],
        steps=[a.stride * step * (a.size > 1) for a, step in zip(axes, steps, strict=True)],
        depth=depth,
        runs=offsets.size,
        run_length=run_taps * channels,
        volume=math.prod(whole.shape[1:]),
    )
    begin = np.array([0, *(axis.before for axis in axes), 0], INT32)
    size = np.array([batches, *(axis.outputs for axis in axes), channels], INT32)
    sums = apply(op, "SLICE", [whole, begin, size], FLOAT32).view(y.shape)
    term = bias.view((channels,)) if bias else Value.constant(np.zeros((), FLOAT32))
    low, high = float_range(op.activation)
    map_pairs(op, "add_f32", sums, term, y, low=low, high=high)
