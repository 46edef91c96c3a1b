"""TFLM_DECODE. Follows tensorflow/lite/micro/kernels/decode.cc.

TFLM decodes on every call. We decode once, so that later nodes see ordinary constants.
"""

from __future__ import annotations

from ...graph import Array, Tensor
from ...lowering import Op, custom
from ...program.builder import check_size
from ...program.memory import as_bytes
from ...tflite.compression import channel_count, decode_huffman, decode_lut, decode_pruned

_LUT, _HUFFMAN, _PRUNED = range(3)
_HEADER_BYTES = 16


@custom("TFLM_DECODE")
def decode(op: Op) -> None:
    # Each output has two inputs: the stream, then a header and a table.
    count = max(len(op.node.outputs), 1)
    op.check_counts(2 * count, outputs=count)
    for index, tensor in enumerate(op.node.outputs):
        op.reserve(check_size(tensor.shape, tensor.dtype))
        stream, ancillary = _constant_bytes(op, 2 * index), _constant_bytes(op, 2 * index + 1)
        op.alias(index, _decoded(op, tensor, stream, ancillary))


def _constant_bytes(op: Op, index: int) -> Array:
    value = op.input(index)
    if value.data is None:
        op.fail(f"{value} must be a constant")
    return as_bytes(value.data)


def _decoded(op: Op, tensor: Tensor, stream: Array, ancillary: Array) -> Array:
    if ancillary.size < _HEADER_BYTES:
        op.fail(f"the header of {tensor} needs {_HEADER_BYTES} bytes, found {ancillary.size}")
    kind, version, _, _, kind_version, parameters, stride = ancillary[:7].tolist()
    if kind not in (_LUT, _HUFFMAN, _PRUNED):
        op.fail(f"{tensor} has decode type {kind}; TFLM has 0 (LUT), 1 (Huffman) and 2 (pruning)")
    if (version, kind_version) != (1, 1):
        op.fail(
            f"the header of {tensor} must have versions 1 and 1, not {version} and {kind_version}"
        )
    table = ancillary[_HEADER_BYTES:]
    if kind == _HUFFMAN:
        entry_bytes = 4 if parameters & 1 else 2
        return decode_huffman(tensor, stream, table, entry_bytes, (parameters >> 4) + 1)
    if tensor.quantization and tensor.quantization.axis and channel_count(tensor) == 1:
        op.fail(f"{tensor} has one scale, so TFLM needs its quantized_dimension to be 0")
    if kind == _PRUNED:
        return decode_pruned(tensor, stream, table)
    # The compressor also writes an axis into `parameters`. TFLM goes by the quantization instead.
    return decode_lut(tensor, stream, table, parameters & 7, stride)
