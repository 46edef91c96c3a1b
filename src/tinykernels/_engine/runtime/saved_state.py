"""The format of `get_state()`. Users keep these bytes; docs/state.md describes them."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..graph import Array

VERSION = 1
FINGERPRINT_BYTES = 16

_MAGIC = b"TKST"
_HEADER = struct.Struct(f"<4sI{FINGERPRINT_BYTES}sI")  # magic, version, fingerprint, piece count
_COUNT = struct.Struct("<I")


def fingerprint(*parts: Any) -> bytes:
    """Identifies a model or a kernel's parameters, alike on every platform and in every release."""
    import hashlib  # slow to import, and seldom needed

    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            data = f"{part.dtype.name}{list(part.shape)}".encode() + _little_endian(part)
        else:
            data = part if isinstance(part, bytes) else repr(part).encode()
        digest.update(struct.pack("<Q", len(data)))
        digest.update(data)
    return digest.digest()[:FINGERPRINT_BYTES]


def encode(owner: bytes, pieces: Sequence[Array]) -> bytes:
    parts = [_HEADER.pack(_MAGIC, VERSION, owner, len(pieces))]
    for piece in pieces:
        parts += _COUNT.pack(piece.nbytes), _little_endian(piece)
    body = b"".join(parts)
    return body + _COUNT.pack(zlib.crc32(body))


def decode(data: Any, owner: bytes, owner_name: str) -> list[Array]:
    """Returns the bytes of each piece."""
    try:
        data = memoryview(data).tobytes()
    except TypeError:
        raise TypeError(f"state must be bytes, found {type(data).__name__}") from None
    if not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise ValueError("this is not saved tinykernels state")
    if len(data) < _HEADER.size + _COUNT.size:
        raise ValueError(f"the saved state is truncated: it has only {len(data)} bytes")
    _, version, found, count = _HEADER.unpack_from(data)
    if version > VERSION:
        raise ValueError(
            f"the saved state has format version {version}, newer than this release's {VERSION}; "
            "upgrade tinykernels"
        )
    end = len(data) - _COUNT.size
    if version < 1 or zlib.crc32(data[:end]) != _COUNT.unpack_from(data, end)[0]:
        raise ValueError("the saved state is truncated or damaged: its checksum is wrong")
    if found != owner:
        raise ValueError(f"the saved state is from another model or kernel than this {owner_name}")

    pieces: list[Array] = []
    at = _HEADER.size
    while at + _COUNT.size <= end:
        start = at + _COUNT.size
        at = start + _COUNT.unpack_from(data, at)[0]
        pieces.append(np.frombuffer(data[start:at], np.uint8))
    if at != end or len(pieces) != count:
        raise ValueError("the saved state is damaged: its pieces do not add up to its length")
    return pieces


def _little_endian(array: Array) -> bytes:
    return array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
