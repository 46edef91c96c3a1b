"""Per-tensor answers as a C header, for tests on a device."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from .._data.c_text import c_type, comment, identifier, initializers
from .._data.outputs import Spool, replacing
from .._data.tables.numerals import exact_values
from .._engine.graph import Array, DType

_ARRAY = re.compile(
    r"^static const \w+ \w+?_((?:input|output|tensor)_\d+)\[\w+\]\[\d+\] = \{([^;=]*)\};", re.M
)
_PART = re.compile(r".{1,65536}+[^,]*+", re.S)


def save_header(path: Path, arrays: Mapping[str, Spool], notes: Mapping[str, str]) -> None:
    # Every name starts with the file's, so that one test can include several headers.
    prefix = identifier(path.stem, "answers")
    with replacing(path) as file:
        file.writelines(f"{line}\n".encode("ascii") for line in _lines(prefix, arrays, notes))


def _lines(prefix: str, arrays: Mapping[str, Spool], notes: Mapping[str, str]) -> Iterator[str]:
    macro = prefix.upper()
    yield "/* What TensorFlow Lite Micro computes at each step. Written by tinykernels. */"
    yield f"#ifndef {macro}_ANSWERS_H\n#define {macro}_ANSWERS_H\n"
    yield "#include <math.h>\n#include <stdint.h>\n"
    yield f"#define {macro}_STEPS {next(iter(arrays.values())).rows}"
    for name, spool in arrays.items():
        if not (size := math.prod(spool.shape)):
            continue
        yield f"\n{comment(notes[name])}"
        yield f"static const {c_type(spool.dtype)} {prefix}_{name}[{macro}_STEPS][{size}] = {{"
        for block in spool.blocks():
            yield initializers(block.reshape(-1, size))
        yield "};"
    yield "\n#endif"


def parse_header(text: str) -> dict[str, str]:
    """Returns the literals of each input, output and tensor in a header that
    `save_header` wrote.
    """
    return dict(_ARRAY.findall(text))


def parse_literals(literals: str, dtype: DType) -> Array:
    # A part at a time, since a list of words takes many times the memory of its text.
    parts = [np.empty(0, dtype)]
    for part in _PART.finditer(literals):
        words = re.findall(r"[^\s{},]+", part[0].replace("INT64_MIN", str(-(1 << 63))))
        parts.append(exact_values([word.rstrip("fu") for word in words], dtype))
    return np.concatenate(parts)
