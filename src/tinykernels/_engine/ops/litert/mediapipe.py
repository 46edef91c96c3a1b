"""MediaPipe's three layers. Follows the files in mediapipe/util/tflite/operations."""

from __future__ import annotations

import numpy as np

from ...graph import FLOAT32, INT32
from ...lowering import Op, litert
from ...numerics.quantization import float_range
from ..nn._window import SAME, Axis, Window, window_of
from ._compose import apply


@litert("Convolution2DTransposeBias", is_custom=True)
def transpose_conv(op: Op) -> None:
    op.check_counts(3)
    x, weights, bias = op.inputs(FLOAT32)
    op.check_rank(x, 4)
    op.check_rank(weights, 4)
    options = {name: op.option(name, low=1) for name in ("stride_h", "stride_w")}
    padding, shape = op.option("padding"), op.declared().shape
    if len(shape) != 4 or not op.keeps_declared_shape:
        height, width = (
            size * stride if padding == SAME else (size - 1) * stride + taps
            for size, taps, stride in zip(
                x.shape[1:], weights.shape[1:], options.values(), strict=False
            )
        )
        shape = x.shape[0], height, width, weights.shape[0]
    operands = np.minimum(shape, np.iinfo(INT32).max).astype(INT32), weights, x, bias
    op.alias(0, apply(op, "TRANSPOSE_CONV", operands, FLOAT32, padding=padding, **options))


def _filter_size(op: Op) -> tuple[int, int]:
    return op.option("filter_height", low=1), op.option("filter_width", low=1)


@litert("MaxPoolingWithArgmax2D", is_custom=True)
def pool_with_places(op: Op) -> None:
    op.check_counts(1, outputs=2)
    x = op.input(0, FLOAT32)
    window = window_of(op, x, *_filter_size(op))
    shape = x.shape[0], *window.output_shape, x.shape[3]
    y, places = (op.output(index, shape, FLOAT32) for index in range(2))
    if not y.size:
        return
    low, high = float_range(op.activation)
    op.step(
        "argmax_pool",
        input=x,
        output=y,
        places=places,
        batches=x.shape[0],
        channels=x.shape[3],
        low=low,
        high=high,
        other_work=y.size
        * min(window.rows.taps, x.shape[1])
        * min(window.columns.taps, x.shape[2]),
        **window.fields(),
    )


@litert("MaxUnpooling2D", is_custom=True)
def unpool(op: Op) -> None:
    op.check_counts(2)
    x, places = op.inputs(FLOAT32)
    op.check_rank(x, 4)
    op.check_shape(places, x.shape)
    axes = []
    for size, taps, letter in zip(x.shape[1:], _filter_size(op), "hw", strict=False):
        if (stride := op.option(f"stride_{letter}")) != taps:
            op.fail(f"the stride must equal the window, found {stride} and {taps}")
        axes.append(Axis(size * taps, size, taps, stride))
    y = op.output(0, (x.shape[0], axes[0].size, axes[1].size, x.shape[3]), FLOAT32)
    if y.size:
        fields = Window(*axes).fields() | {"batches": x.shape[0], "channels": x.shape[3]}
        op.step("unpool", maxima=x, places=places, image=y, **fields)
