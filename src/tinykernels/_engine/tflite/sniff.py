"""Says what a file is when it is not a .tflite model."""

from __future__ import annotations

import re

_LOOKALIKES = (
    (rb"\Z", "it is empty"),
    (rb"version https://git-lfs", "it is a Git LFS pointer; fetch the model with `git lfs pull`"),
    (rb"PK\x03\x04", "it is a zip archive, such as a .keras or PyTorch file; convert or unpack it"),
    (rb"(?s)RIFF....WAVE|fLaC|OggS", "it is a recording"),
    (rb"\x89PNG|\xff\xd8\xff", "it is an image"),
    (rb"\x93NUMPY", "it is a NumPy array"),
    (rb"\x89HDF", "it is an HDF5 file; convert the Keras model to .tflite first"),
    (rb"\x1f\x8b", "it is compressed with gzip; unpack it first"),
    (rb"(?i)\s*<(!doctype|html)", "it is a web page; download the raw file instead"),
    (rb'(?s)\s*\{.*"micro"\s*:', 'it is a manifest; give the file that its "model" names'),
    (rb"\s*\{\s*\"", "it is JSON text"),
    (
        rb"(?is)[^\0]*?(0x[0-9a-f]{2},\s*){4}",
        "it is the source text of a C array whose bytes 4 to 7 are not the identifier TFL3",
    ),
    (rb"[\t\n\r -~]+\Z", "it is text, and holds no C array with a model"),
)


def what_else(data: bytes) -> str:
    head = data[:4096]
    for pattern, description in _LOOKALIKES:
        if re.match(pattern, head):
            return description
    return f"it starts with {head[:8]!r} and lacks the identifier TFL3"
