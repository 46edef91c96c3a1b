"""The older form of compression, in which metadata says which constants hold table indices.

Follows tensorflow/lite/micro/compression/metadata.fbs and micro_allocator.cc.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import ModelError, Refusal
from ..graph import UINT8, Array, Tensor
from ..limits import MAX_NODES
from .compression import channel_count, decode_lut
from .flatbuffer import Flatbuffer

KEY = "COMPRESSION_METADATA"
_VERSION = 1


class Lut(NamedTuple):
    table_buffer: int
    index_bits: int


def read_luts(data: bytes) -> dict[tuple[int, int], Lut]:
    """Returns the tables, by the indices of a subgraph and of its tensor."""
    file, luts = Flatbuffer(data), {}
    try:
        root = file.root("Compression")
        if root["schema_version"] > _VERSION:
            raise ModelError(f"it has version {root['schema_version']}, and TFLM reads {_VERSION}")
        for graph, position in enumerate(file.positions(root["subgraphs"], "subgraphs", MAX_NODES)):
            entries = file.table("CompressedSubgraph", position)["lut_tensors"]
            for entry in file.positions(entries, "compressed tensors", MAX_NODES):
                lut = file.table("LutTensor", entry)
                if (graph, lut["tensor"]) in luts:
                    raise ModelError(f"it lists tensor {lut['tensor']} twice")
                luts[graph, lut["tensor"]] = Lut(lut["value_buffer"], lut["index_bitwidth"])
    except ModelError as error:
        raise ModelError(f"{KEY}: {error}") from None
    return luts


def expand(tensor: Tensor, indices: bytes, table: bytes, index_bits: int) -> Array:
    stride = len(table) // tensor.dtype.itemsize // channel_count(tensor)
    try:
        return decode_lut(
            tensor, np.frombuffer(indices, UINT8), np.frombuffer(table, UINT8), index_bits, stride
        )
    except Refusal as refusal:
        raise refusal.for_model() from None
