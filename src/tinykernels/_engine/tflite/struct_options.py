"""The options of MediaPipe's custom ops, which are the bytes of LiteRT's C structs.

They are read under the names and numbers that the schema has for the builtin ops.
"""

from __future__ import annotations

import struct
from typing import Any

from ..errors import ModelError

_TRANSPOSE_CONV = "padding", "stride_w", "stride_h"
_POOL = *_TRANSPOSE_CONV, "filter_width", "filter_height", "fused_activation_function"
STRUCTS = {
    "Convolution2DTransposeBias": _TRANSPOSE_CONV,
    "MaxPoolingWithArgmax2D": _POOL,
    "MaxUnpooling2D": _POOL,
}
_COMPUTED_BYTES = 16  # at the end of a pool's struct, which no kernel reads


def read_struct(op: str, data: bytes) -> dict[str, Any]:
    layout = struct.Struct(f"<{len(STRUCTS[op])}i")
    if len(data) < layout.size:
        raise ModelError(f"its options need {layout.size} bytes, but have {len(data)}")
    options = dict(zip(STRUCTS[op], layout.unpack_from(data), strict=True))
    return options | {"padding": options["padding"] - 1}  # in C, 0 stands for unknown


def write_struct(op: str, options: dict[str, Any]) -> bytes:
    try:
        values = [options.get(name, 0) + (name == "padding") for name in STRUCTS[op]]
        data = struct.pack(f"<{len(values)}i", *values)
    except (TypeError, struct.error) as error:
        raise ValueError(f"the options of {op} must be int32, found {options}") from error
    return data + bytes(_COMPUTED_BYTES if STRUCTS[op] is _POOL else 0)
