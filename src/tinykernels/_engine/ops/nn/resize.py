"""RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR. Both ignore quantization, as in TFLM."""

from __future__ import annotations

from ...graph import FLOAT32, INT8, INT16, INT32, Array
from ...lowering import Op, Value, builtin, typed
from ..tensor._operands import moved


@builtin("RESIZE_NEAREST_NEIGHBOR")
def resize_nearest_neighbor(op: Op) -> None:
    resize(op, moved(op, 0, FLOAT32, INT8, INT16), "nearest_taps", "resize_nearest")


@builtin("RESIZE_BILINEAR")
def resize_bilinear(op: Op) -> None:
    x = op.input(0, FLOAT32, INT8)
    if op.option("align_corners") and op.option("half_pixel_centers"):
        op.fail("align_corners and half_pixel_centers cannot both be set")
    resize(op, x, typed("bilinear_taps", x.dtype), typed("resize_bilinear", x.dtype))


def resize(op: Op, x: Value, taps_kernel: str, kernel: str) -> None:
    op.check_counts(2)
    op.check_rank(x, 4)
    op.check_shape(op.input(1), (2,))
    height, width = op.constant(1, INT32).tolist()
    batches, input_height, input_width, depth = x.shape
    if min(height, width, input_height, input_width) < 1:
        op.fail(f"heights and widths must be positive, found {x} and a size of {[height, width]}")
    y = op.output(0, (batches, height, width, depth), x.dtype)

    rows = _taps(op, taps_kernel, input_height, height)
    columns = _taps(op, taps_kernel, input_width, width)
    # A column past the edge is read from the next row, as in TFLM, so long as there is one.
    furthest = max(rows[-1, :2].tolist()) * input_width + max(columns[-1, :2].tolist())
    if furthest >= input_height * input_width:
        reader = "LiteRT" if op.target.is_litert else "TFLM"
        op.fail(
            f"{reader} reads past the end of {x} when it enlarges it to {[height, width]}; "
            "resize in smaller steps, or by a power of two"
        )
    op.step(
        kernel,
        input=x,
        output=y,
        row_taps=rows,
        column_taps=columns,
        batches=batches,
        input_height=input_height,
        input_width=input_width,
        height=height,
        width=width,
        pixel_bytes=depth * x.dtype.itemsize,
    )


def _taps(op: Op, kernel: str, input_length: int, output_length: int) -> Array:
    taps = op.zeros((output_length, 3), INT32)
    op.compute(
        kernel,
        taps=taps,
        input_length=input_length,
        output_length=output_length,
        align_corners=op.option("align_corners"),
        half_pixel_centers=op.option("half_pixel_centers"),
    )
    return taps
