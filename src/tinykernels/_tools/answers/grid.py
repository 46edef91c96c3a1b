"""Reads an output that is a grid over an image, such as FOMO's or a segmenter's, cell by cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._engine.graph import Array
from .classes import Classes
from .scores import MainOutput, real_values


class Cell(NamedTuple):
    """Names a cell that is not background. Rows count from the top, and columns from the left."""

    step: int
    row: int
    column: int
    index: int  # type: ignore[assignment]  # of its class
    label: str | None
    score: float


class CellGrid(NamedTuple):
    output: MainOutput
    labels: Sequence[str] | None

    @classmethod
    def of(cls, output: MainOutput, labels: Sequence[str] | None) -> CellGrid | None:
        is_grid = output.is_classifier and output.head.is_image_grid
        return cls(output, labels) if is_grid and output.head.grid_shape[0] == 1 else None

    def classes(self, stored: Array) -> Array:
        """Returns each cell's class [steps, rows, columns], or -1 for the background."""
        return Classes(self.output).of_cells(self._scores(stored))

    def cells(self, stored: Array) -> list[Cell]:
        scores, classes = self._scores(stored), self.classes(stored)
        places = np.nonzero(classes >= 0)
        found = classes[places]
        columns = (each.tolist() for each in (*places, found, scores[(*places, found)]))
        return [
            Cell(step, row, column, k, self.labels[k] if self.labels else None, score)
            for step, row, column, k, score in zip(*columns, strict=True)
        ]

    def _scores(self, stored: Array) -> Array:
        grids = stored.reshape(len(stored), *self.output.head.grid_shape[1:])
        return real_values(grids, self.output.tensor)
