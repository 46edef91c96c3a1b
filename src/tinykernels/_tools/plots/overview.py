"""Keeps enough of a signal of any length to draw it."""

from __future__ import annotations

import numpy as np

from ..._engine.graph import FLOAT32, Array

_MOST_POINTS = 1024
_MOST_VALUES = 1024  # in a row


class Overview:
    """Rows over time in bounded memory: each point is the maximum of `span` rows."""

    def __init__(self) -> None:
        self.points = np.zeros((0, 0), FLOAT32)
        self.span, self.rows = 1, 0

    def add(self, rows: Array) -> None:
        if not rows.size:
            return
        with np.errstate(over="ignore"):
            rows = rows.reshape(len(rows), -1)[:, :_MOST_VALUES].astype(FLOAT32)
        points = self.points.reshape(-1, rows.shape[1])
        if room := -self.rows % self.span:  # in the last point
            points[-1] = np.fmax(points[-1], np.fmax.reduce(rows[:room]))
        points = np.concatenate((points, _maxima(rows[room:], self.span)))
        while len(points) > _MOST_POINTS:
            points, self.span = _maxima(points, 2), self.span * 2
        self.points, self.rows = points, self.rows + len(rows)


def _maxima(rows: Array, span: int) -> Array:
    return np.fmax.reduceat(rows, np.arange(0, len(rows), span)) if len(rows) else rows
