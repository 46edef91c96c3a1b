"""Changes to a file that leave all its other bytes as they are."""

from __future__ import annotations

import struct
from collections.abc import Sequence

_GRAPHS_FIELD = _OUTPUTS_FIELD = 2  # of the tables Model and SubGraph


def with_outputs(content: bytes, indices: Sequence[int]) -> bytes:
    """Returns a model that `read` accepts and that has outputs, with these tensors as
    its outputs.
    """

    def follow(position: int) -> int:
        return position + int(struct.unpack_from("<I", content, position)[0])

    def field(table: int, number: int) -> int:
        vtable = table - struct.unpack_from("<i", content, table)[0]
        return table + int(struct.unpack_from("<H", content, vtable + 4 + 2 * number)[0])

    graphs = follow(field(follow(0), _GRAPHS_FIELD))
    link = field(follow(graphs + 4), _OUTPUTS_FIELD)
    patched = bytearray(content) + bytes(-len(content) % 4)
    struct.pack_into("<I", patched, link, len(patched) - link)
    return bytes(patched + struct.pack(f"<I{len(indices)}i", len(indices), *indices))
