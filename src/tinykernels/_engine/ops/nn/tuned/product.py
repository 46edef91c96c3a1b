"""Plans the tuned product of csrc/nn/packed_product.h."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....graph import FLOAT32, INT8, INT16, UINT8
from ....lowering import Op, Value, typed
from .._finish import Dequantize, Rescale
from .._window import Axis, Window
from .packing import Product, ProductLayout, layout_of, pack_weights, streamed_weights

_STAGING_BYTES = 16 << 10  # what is staged should stay in the L1 cache
_MAX_STAGING_BYTES = 256 << 10
_STAGING_SLACK = 128
_LEAST_PIXELS = 96  # staged together, to repay a pass over the weights
_TILE_ROWS = 48  # a multiple of every tile's height
_LEAST_FED_PIXELS = 4
_MAX_PADDING_FACTOR = 16
# A pass may add one.
_NO_RESIDUAL: dict[str, Any] = {
    "residual": None,
    "adder": None,
    "adder_bytes": 0,
    "residual_is_left": False,
}


PIXEL = Window(Axis(1, 1), Axis(1, 1))


def can_pack(op: Op, x: Value, product: Product) -> bool:
    rows, columns = product.window
    if not (op.has_kernel(typed("product", x.dtype)) and x.size and product.weights.size):
        return False
    if not rows.outputs * columns.outputs:
        return False
    if product.weight_zero_point and x.dtype != INT8:
        return False  # its sums would not fit their lanes
    if isinstance(product.finish, Rescale) and not product.finish.fits_lanes:
        return False
    if product.is_fed and not _pays_to_pack_each_call(op, x, product):
        return False
    if layout_of(op.isa, x.dtype).pairs_bytes:
        is_least = product.weights.reshape(-1) == -128  # TensorFlow's converter stops at -127
        if any((is_least[gap:] & is_least[:-gap]).any() for gap in (2, 8)):
            return False
    if rows.before < 0 or columns.before < 0:  # a transposed convolution can crop
        return False
    if rows.is_padded or columns.is_padded:
        cells = max(rows.size * columns.size, rows.taps * columns.taps)
        if rows.padded_size * columns.padded_size > _MAX_PADDING_FACTOR * cells:
            return False
        return x.dtype != FLOAT32 or bool(np.isfinite(product.weights).all())
    return True


def _pays_to_pack_each_call(op: Op, x: Value, product: Product) -> bool:
    rows, columns = product.window
    # Whatever depends on the values of the weights cannot be known.
    if layout_of(op.isa, x.dtype).pairs_bytes or isinstance(product.finish, Dequantize):
        return False
    if x.dtype == FLOAT32 and (rows.is_padded or columns.is_padded):
        return False
    return (
        x.dtype != INT16 and product.batches * rows.outputs * columns.outputs >= _LEAST_FED_PIXELS
    )


def emit_packed(op: Op, kernel: str, x: Value, y: Value, product: Product) -> None:
    layout = layout_of(op.isa, x.dtype)
    macs = y.size * (product.weights.size // product.weights.shape[0])
    product = _paired(_flattened(product), layout)
    finish, (rows, columns) = product.finish, product.window
    fields = pack_weights(op, x, y, product, layout)
    hybrid = finish if isinstance(finish, Dequantize) else None
    op.step(
        kernel,
        macs=macs,
        input=x,
        output=y,
        **streamed_weights(op, product, fields, layout),
        batches=product.batches,
        depth=product.weights.shape[3],
        input_height=rows.size,
        input_width=columns.size,
        output_height=rows.outputs,
        output_width=columns.outputs,
        stride_height=rows.stride,
        stride_width=columns.stride,
        pad_top=rows.before,
        pad_left=columns.before,
        output_offset=0,
        output_zero_point=finish.output_zero_point if isinstance(finish, Rescale) else 0,
        low=finish.low,
        high=finish.high,
        image_scales=hybrid and hybrid.image_scales,
        image_zero_points=hybrid and hybrid.image_zero_points,
        scales_in_turn=bool(hybrid and hybrid.in_turn),
        **_NO_RESIDUAL,
        **_staging(op, product.window, fields["pixel_bytes"], layout),
        **fields,
    )


def _flattened(product: Product) -> Product:
    # A filter of one tap that visits every pixel is a plain matrix product.
    rows, columns = product.window
    if isinstance(product.finish, Dequantize):  # whose images each have a scale
        return product
    if rows == Axis(rows.size, rows.size) and columns == Axis(columns.size, columns.size):
        return product._replace(window=PIXEL, batches=product.batches * rows.size * columns.size)
    return product


def _paired(product: Product, layout: ProductLayout) -> Product:
    # With too few channels to fill a vector, neighbouring pixels become the channels of one.
    weights, bias, finish, (rows, columns), batches, groups, _ = product
    channels, height, width, depth = weights.shape
    # The zeros that this adds to the weights would spread a float NaN.
    if (
        not isinstance(finish, Rescale)
        or 2 * channels > layout.lanes
        or groups > 1
        or product.is_fed
    ):
        return product
    if product.window == PIXEL and batches % 2 == 0:
        columns, batches = Axis(2, 2), batches // 2
    if columns.outputs % 2 or columns.dilation > 1 or columns.stride > width:
        return product

    both = np.full(
        (2, channels, height, width + columns.stride, depth), finish.weight_zero_point, INT8
    )
    both[0, :, :, :width] = both[1, :, :, columns.stride :] = weights
    pairs = columns._replace(
        outputs=columns.outputs // 2, taps=width + columns.stride, stride=2 * columns.stride
    )
    multipliers, shifts = (np.concatenate((each, each)) for each in finish[:2])
    wider = Product(
        both.reshape(-1, *both.shape[2:]),
        None if bias is None else np.concatenate((bias, bias), axis=None),
        Rescale(multipliers, shifts, *finish[2:]),
        Window(rows, pairs),
        batches,
    )
    return _paired(wider, layout)


def _staging(op: Op, window: Window, pixel_bytes: int, layout: ProductLayout) -> dict[str, Any]:
    rows, columns = window
    staged, images = None, 0
    if layout.converts or rows.is_padded or columns.is_padded:
        image_bytes = rows.padded_size * columns.padded_size * pixel_bytes
        least = -(-_LEAST_PIXELS // (rows.outputs * columns.outputs))
        images = min(max(_STAGING_BYTES // image_bytes, least), _MAX_STAGING_BYTES // image_bytes)
        images = images - images % _TILE_ROWS or max(images, 1)
        staged = op.scratch((images * image_bytes + _STAGING_SLACK,), UINT8)
    return {
        "staged": staged,
        "staged_images": images,
        "staged_height": rows.padded_size,
        "staged_width": columns.padded_size,
    }
