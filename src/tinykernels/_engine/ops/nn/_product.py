"""Products with weights, on the fastest path that the ISA has.

The types are float32 throughout, or int8 weights with int8 to int8, int8 to int16 (`multiply`
only) or int16 to int16. Weights and bias may arrive at run time, and are then packed in each call.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...graph import FLOAT32, INT32, INT64, Array, DType
from ...lowering import Op, Value, typed
from ._finish import Clamp, Dequantize, Finish, Rescale
from ._window import Window
from .tuned.packing import Product
from .tuned.product import PIXEL, can_pack, emit_packed
from .tuned.winograd import emit_winograd, suits_winograd

__all__ = ["Clamp", "Rescale", "convolve", "multiply", "try_packed"]


def multiply(
    op: Op, x: Value, weights: Value | Array, bias: Value | Array | None, y: Value, finish: Finish
) -> None:
    """Computes y[rows, channels] from x[rows, depth] and weights[channels, depth].

    Of `x` and `y` only the sizes and types count, not the shapes or quantization.
    """
    channels, depth = weights.shape
    rows = y.size // max(channels, 1)
    finish = _per_channel(op, finish, bias, channels)
    if try_packed(op, x, weights, bias, y, finish, PIXEL, rows):
        return
    op.step(
        _variant("fully_connected", x.dtype, y.dtype, finish),
        macs=y.size * depth,
        input=x,
        weights=weights,
        output=y,
        rows=rows,
        depth=depth,
        **_finish_fields(bias, channels, finish),
    )


def convolve(
    op: Op,
    x: Value,
    weights: Value | Array,
    bias: Value | Array | None,
    y: Value,
    window: Window,
    finish: Finish,
) -> None:
    """Convolves NHWC images with weights[channels, height, width, depth], perhaps in groups."""
    channels, height, width, depth = weights.shape
    groups = x.shape[3] // depth
    finish = _per_channel(op, finish, bias, channels)
    if try_packed(op, x, weights, bias, y, finish, window, x.shape[0], groups):
        return
    op.step(
        _variant("conv", x.dtype, y.dtype, finish),
        macs=y.size * height * width * depth,
        input=x,
        weights=weights,
        output=y,
        batches=x.shape[0],
        groups=groups,
        depth=depth,
        **window.fields(),
        **_finish_fields(bias, channels, finish),
    )


def _per_channel(op: Op, finish: Finish, bias: Value | Array | None, channels: int) -> Finish:
    """Checks the type of the bias, and repeats a single multiplier and shift for each channel."""
    expected: DType = FLOAT32
    if isinstance(finish, Rescale):
        expected = INT64 if finish.wide else INT32
        if not isinstance(finish.multipliers, np.ndarray):
            op.reserve(2 * INT32.itemsize * channels)
            pair = np.array([[finish.multipliers], [finish.shifts]], INT32).repeat(channels, 1)
            finish = Rescale(pair[0], pair[1], *finish[2:])
    if bias is not None and bias.dtype != expected:
        op.fail(f"expected a bias of {expected}, found {bias.dtype}", wrong_type=True)
    return finish


def try_packed(
    op: Op,
    x: Value,
    weights: Value | Array,
    bias: Value | Array | None,
    y: Value,
    finish: Finish | Dequantize,
    window: Window,
    batches: int,
    groups: int = 1,
) -> bool:
    """Emits the tuned product if there is one for these operands."""
    matrix, biases = (
        t.data if isinstance(t, Value) and t.data is not None else t for t in (weights, bias)
    )
    shape: Any = (
        weights.shape if len(weights.shape) == 4 else (weights.shape[0], 1, 1, weights.shape[1])
    )
    filters = matrix.view(shape) if isinstance(matrix, Value) else np.asarray(matrix).reshape(shape)
    source = weights if isinstance(weights, Value) else None
    product = Product(filters, biases, finish, window, batches, groups, source)
    if not can_pack(op, x, product):
        return False
    if isinstance(finish, Dequantize):
        emit_packed(op, "product_hybrid", x, y, product)
    elif not product.is_fed and suits_winograd(op, x, y, product):
        emit_winograd(op, x, y, product)
    elif isinstance(finish, Clamp) and finish.fused:
        emit_packed(op, "product_fused_f32", x, y, product)
    else:
        emit_packed(op, _variant("product", x.dtype, y.dtype), x, y, product)
    return True


def _variant(kernel: str, source: DType, target: DType, finish: Finish | None = None) -> str:
    name = typed(kernel, source)
    if isinstance(finish, Rescale) and finish.wide:
        return f"{name}_wide"
    return name if source == target else typed(f"{name}_to", target)


def _finish_fields(bias: Value | Array | None, channels: int, finish: Finish) -> dict[str, Any]:
    """Returns TK_CLAMP_FIELDS or TK_RESCALE_FIELDS of csrc/nn/product.h."""
    fields = {"bias": bias, "output_channels": channels, **finish._asdict()}
    fields.pop("wide", None)
    return fields
