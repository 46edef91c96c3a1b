"""Expands compressed constants, for the DECODE op and for the older COMPRESSION_METADATA form."""

from __future__ import annotations

import numpy as np

from ..errors import Refusal
from ..graph import BOOL, FLOAT32, INT8, INT16, INT32, INT64, Array, DType, Tensor
from ..program.declarations import compute

_TYPES = (BOOL, INT8, INT16, INT32, INT64, FLOAT32)


def channel_count(tensor: Tensor) -> int:
    return 1 if tensor.quantization is None else len(tensor.quantization.scales)


def decode_lut(tensor: Tensor, stream: Array, table: Array, index_bits: int, stride: int) -> Array:
    # There is a table for each scale of the tensor, every `stride` items.
    if not 1 <= index_bits <= 7:
        raise Refusal(f"the indices of {tensor} must have 1 to 7 bits, found {index_bits}")
    output = _blank(tensor, *_TYPES)
    channels, run = _channel_runs(tensor)
    fields = {"channels": channels, "run": run, "channel_stride": stride, "index_bits": index_bits}
    return _decode("decode_lut", tensor, stream, table, output, **fields)


def decode_pruned(tensor: Tensor, stream: Array, table: Array) -> Array:
    # What was pruned takes its channel's zero point.
    output = _blank(tensor, *_TYPES)
    channels, run = _channel_runs(tensor)
    if tensor.quantization is not None and output.size:
        zero_points = tensor.quantization.zero_points[:channels]
        if zero_points.any():
            if tensor.dtype != INT8:
                raise Refusal(f"the zero points of {tensor} must be 0, since it is pruned")
            output.reshape(-1, channels, run)[:] = zero_points.astype(INT8)[:, None]
    return _decode("decode_pruned", tensor, stream, table, output)


def decode_huffman(
    tensor: Tensor, stream: Array, table: Array, entry_bytes: int, first_bits: int
) -> Array:
    output = _blank(tensor, INT8, INT16) if entry_bytes == 4 else _blank(tensor, INT8)
    fields = {"entry_bytes": entry_bytes, "first_bits": first_bits}
    return _decode("decode_huffman", tensor, stream, table, output, **fields)


def _blank(tensor: Tensor, *dtypes: DType) -> Array:
    if tensor.dtype not in dtypes or tensor.special_type:
        expected = " or ".join(dtype.name for dtype in dtypes)
        raise Refusal(f"this compression gives {expected}, found {tensor}", wrong_type=True)
    return np.zeros(tensor.shape, tensor.dtype)


def _channel_runs(tensor: Tensor) -> tuple[int, int]:
    """Returns the number of channels, and how many items in a row belong to one."""
    channels = channel_count(tensor)
    axis = tensor.quantization.axis if tensor.quantization and channels > 1 else 0
    if axis not in (0, tensor.rank - 1):
        raise Refusal(f"{tensor} must be quantized along its first or last axis, found axis {axis}")
    if tensor.size % channels:
        raise Refusal(f"{tensor} does not divide among its {channels} scales")
    return channels, 1 if channels > 1 and axis == tensor.rank - 1 else tensor.size // channels


def _decode(
    kernel: str, tensor: Tensor, stream: Array, table: Array, output: Array, **fields: int
) -> Array:
    try:
        compute(
            kernel,
            "scalar",
            stream=stream,
            table=table,
            output=output,
            stream_bytes=stream.nbytes,
            table_bytes=table.nbytes,
            count=output.size,
            item_bytes=output.itemsize,
            **fields,
        )
    except Refusal as refusal:
        raise Refusal(f"{tensor} is damaged: {refusal}") from None
    output.flags.writeable = False
    return output
