"""Reads a stretch of a table at once, if it holds nothing but plain rows."""

from __future__ import annotations

import io
from collections.abc import Sequence

import numpy as np

from ..._engine.graph import FLOAT64, Array

# Quotes, comments, a serial monitor's stamps, fences and control characters need a closer look.
_PLAIN = bytes(set(range(32, 127)) - set(b'"#>`')) + b"\t\n"
_MOST_MIXED_COLUMNS = 1024


def clean_numbers(
    text: str, separator: str, mark: str | None, columns: Sequence[int], least: int, width: int
) -> Array | None:
    """Returns float64 [rows, columns], or None where a reading by rows might give anything else.

    A row must have from `least` to `width` cells. Without a decimal `mark`, numbers are whole.
    """
    data = text.encode("ascii", "ignore")
    if len(data) < len(text) or data.translate(None, _PLAIN) or not data.strip():
        return None
    if mark != "." and separator != ",":
        data = data.translate(bytes.maketrans(b".,", b"?." if mark else b"??"))
    elif mark != ".":
        data = data.replace(b".", b"?")
    delimiter = None if separator == " " else separator
    gap = separator.encode() if delimiter else None
    if gap and b" " in data:
        data = data.replace(gap + b" ", gap)
    count, chosen = len(data.lstrip(b"\n").partition(b"\n")[0].split(gap)), set(columns)
    is_mixed = len(chosen) < count
    if count < least or (is_mixed and count > _MOST_MIXED_COLUMNS):
        return None
    # Of the other columns only the first byte is kept, which tells whether the cell is there.
    dtype = [(str(k), FLOAT64 if k in chosen else "S1") for k in range(count if is_mixed else 0)]
    try:
        rows = np.loadtxt(
            io.BytesIO(data), dtype or FLOAT64, None, delimiter, ndmin=1 if is_mixed else 2
        )
    except ValueError:
        return None
    if is_mixed:
        last = rows[str(least - 1)]
        if last.dtype != FLOAT64 and np.isin(last, [b"", b" ", b"\t", b",", b";", b"?"]).any():
            return None
        if any((rows[str(k)] != b"").any() for k in range(width, count)):
            return None
    values: Array = np.stack([rows[str(k)] for k in columns], 1) if is_mixed else rows[:, columns]
    return values if np.isfinite(values).all() else None


def clean_words(text: str, separator: str, column: int) -> Array | None:
    """Returns one column's cells, or None where a reading by rows might give anything else."""
    if text.encode("ascii", "ignore").translate(None, _PLAIN) or "\ufeff" in text:
        return None
    gap = None if separator == " " else separator
    try:
        cells = [line.split(gap)[column] for line in text[:-1].split("\n")]
    except IndexError:
        return None
    tidied = {cell: cell.strip().rstrip(",;") for cell in set(cells)}
    return np.array([tidied[cell] for cell in cells], object) if all(tidied.values()) else None
