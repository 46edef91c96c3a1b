"""Reads a classifier's output as answers."""

from __future__ import annotations

import numpy as np

from ..._engine.graph import Array
from .scores import LIKELY, MainOutput, Scores


class Classes:
    """Reads an output as answers, each with a score for every class."""

    def __init__(self, output: MainOutput) -> None:
        self.output, self._head = output, output.head
        self.count = max(output.head.width, 2)
        self._threshold = LIKELY if output.head.is_probability else 0
        # An image has one answer. The rows of a sequence or a batch have one each.
        self.answers_per_step = 1 if output.head.is_image_grid else output.head.cells

    def scores(self, values: Array) -> Array:
        """Returns [answers, count], from the output's real values."""
        if self.answers_per_step == 1:
            return self._of_both(self.output.by_class(values))
        return self._of_both(values.reshape(-1, self._head.width))

    def _of_both(self, scores: Array) -> Array:
        # A single score stands for two classes. On the threshold itself, the second one wins.
        if scores.shape[1] > 1:
            return scores
        return np.hstack((np.nextafter(2 * self._threshold - scores, -np.inf), scores))

    def best(self, scores: Array) -> Array:
        """Returns each answer's class."""
        if self._head.is_image_grid and self._head.width > 1:
            return self.output.ranking(scores, of_many=True)[:, 0]
        return np.asarray(scores.argmax(axis=1))

    def of_cells(self, scores: Array) -> Array:
        """Returns the class for each cell's scores, or -1 for the background."""
        if self._head.width == 1:
            return np.where(scores[..., 0] >= self._threshold, 0, -1)
        # As in `MainOutput.ranking`, the background yields to any class that is likely.
        backgrounds, best = self.output.backgrounds, scores.argmax(axis=-1)
        others = np.where(backgrounds, -np.inf, scores)
        is_likely = self._head.is_probability & (others.max(axis=-1) >= LIKELY)
        return np.where(is_likely | ~backgrounds[best], others.argmax(axis=-1), -1)

    def at_peaks(self, seen: Scores) -> tuple[int, Array]:
        """Returns the class that `run` puts on top, and all the classes' peaks."""
        scores = self._of_both(seen.peaks[None])[0]
        return seen.ranking()[0] if len(seen.peaks) > 1 else int(scores.argmax()), scores

    def rule(self) -> str | None:
        """Says how the output is read, unless it is plainly a score for each class."""
        if self._head.width == 1:
            return f"its one score means the second class from {self._threshold:g} on"
        if self._head.is_image_grid:
            return f"its answer is the highest class in any cell, if one reaches {LIKELY}"
        if self.answers_per_step > 1:
            return f"each of the {self.answers_per_step} rows of its output is an answer"
        return None
