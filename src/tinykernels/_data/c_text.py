"""Names, comments and arrays as C source."""

from __future__ import annotations

import re

from .._engine.graph import INT64, UINT64, Array, DType

_TYPES = {"bool": "uint8_t", "float32": "float", "float64": "double", "float16": "float"}


def c_type(dtype: DType) -> str:
    return _TYPES.get(dtype.name, f"{dtype.name}_t")


def identifier(name: str, fallback: str) -> str:
    """Makes a C name in lower case. `fallback` goes in front if no letter would come first."""
    word = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    return word if word[:1].isalpha() else f"{fallback}_{word}".rstrip("_")


def comment(text: str) -> str:
    # Nothing in the text may end the comment, join lines or form a trigraph.
    plain = re.sub(r"[^ -~]|[*?\\]", lambda match: f"<{ord(match[0]):x}>", text)
    return f"/* {plain} */"


def string_literal(text: str) -> str:
    """Returns the text in quotes, as UTF-8. An octal escape cannot swallow the next character."""
    data = text.encode(errors="replace")
    escaped = re.sub(rb'[^ -~]|["?\\]', lambda match: b"\\%03o" % match[0][0], data)
    return f'"{escaped.decode()}"'


def literal(value: Array) -> str:
    return initializers(value.reshape(1, 1)).strip(" {},")


def initializers(rows: Array) -> str:
    """Returns each row of a matrix in braces, followed by a comma."""
    text = "\n".join([_row_format(rows.shape[1], rows.dtype)] * len(rows))
    return _as_literals(text % tuple(rows.ravel().tolist()), rows.dtype)


def _row_format(size: int, dtype: DType) -> str:
    """Floats get enough digits to give the same bits again."""
    value = "%d" if dtype.kind != "f" else "%.16e" if dtype.itemsize == 8 else "%.8ef"
    per_line = {1: 16, 2: 12, 4: 7, 8: 4}[dtype.itemsize]
    if dtype.kind == "f":
        per_line = 3 if dtype.itemsize == 8 else 5
    lines = [", ".join([value] * min(per_line, left)) for left in range(size, 0, -per_line)]
    return "  {" + ",\n   ".join(lines) + "},"


def _as_literals(text: str, dtype: DType) -> str:
    """Replaces what Python prints and C would not read."""
    if dtype.kind == "f":
        suffix = "" if dtype.itemsize == 8 else "f"
        return text.replace(f"nan{suffix}", "NAN").replace(f"inf{suffix}", "INFINITY")
    if dtype == UINT64:
        return re.sub(r"\d{19,}", r"\g<0>u", text)
    return text.replace(str(-(1 << 63)), "INT64_MIN") if dtype == INT64 else text
