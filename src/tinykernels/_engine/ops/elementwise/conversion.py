"""CAST, QUANTIZE and DEQUANTIZE. Follows tensorflow/lite/micro/kernels/quantize_common.cc."""

from __future__ import annotations

from ...graph import BOOL, FLOAT32, INT8, INT16, INT32, UINT8, UINT32, DType
from ...lowering import Op, builtin, typed
from ...numerics.quantization import scale_of, zero_point_of
from ._steps import map_elements, requantize, scaling

_CAST_TYPES = FLOAT32, INT8, INT16, INT32, UINT32, BOOL
_QUANTIZE_TARGETS: dict[DType, tuple[DType, ...]] = {
    FLOAT32: (INT8, INT16),
    INT8: (INT8, UINT8, INT16, INT32),
    UINT8: (INT8,),
    INT16: (INT8, INT16, INT32),
    INT32: (INT8, INT16),
}


@builtin("CAST")
def cast(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, *_CAST_TYPES)
    op.check_type(op.declared(), *_CAST_TYPES)
    source, target = INT8 if x.dtype == BOOL else x.dtype, op.declared().dtype
    if FLOAT32 not in (source, target):  # among integers, the sign of 32 bits makes no difference
        source, target = (INT32 if dtype == UINT32 else dtype for dtype in (source, target))
    if source == target:
        op.alias(0, x.view(x.shape, op.declared().dtype), any_layout=True)
    else:
        y = op.output(0, x.shape, any_layout=True)
        map_elements(op, typed("cast", source, target), x, y)


@builtin("QUANTIZE")
def quantize(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, *_QUANTIZE_TARGETS)
    y = op.output(0, x.shape, *_QUANTIZE_TARGETS[x.dtype], any_layout=True)
    scale = scale_of(y)
    if y.quantization is not None and y.quantization.scales.size > 1:
        op.fail(f"{y} must have one scale, found {y.quantization.scales.size}")
    if x.dtype == FLOAT32:
        map_elements(op, typed("quantize", y.dtype), x, y, scale=scale, zero_point=zero_point_of(y))
    else:
        requantize(op, x, y, **scaling(x, y, scale_of(x) / scale))


@builtin("DEQUANTIZE")
def dequantize(op: Op) -> None:
    # Of per-channel scales, TFLM uses the first for every channel.
    op.check_counts(1)
    x = op.input(0, INT8, UINT8, INT16)
    y = op.output(0, x.shape, FLOAT32, any_layout=True)
    map_elements(op, typed("dequantize", x.dtype), x, y, scale=x.scale, zero_point=zero_point_of(x))
