"""The result of the task `classes`."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ..._engine.graph import Array
from ..plots.figures import save_confusion
from ..wording import counted, percent
from .scored import MOST_SHOWN, Scored, place_of

if TYPE_CHECKING:
    from ..page import Page

_Z = 1.959964  # for 95%
_MOST_IN_MATRIX = 20
_MOST_CLASSES_LISTED = 50


class Mistake(NamedTuple):
    """Describes a wrong answer, with the scores of the two classes."""

    path: str
    true: int
    predicted: int
    true_score: float
    predicted_score: float
    step: int | None = None  # where a file gives an answer at each of several steps

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value is not None}


@dataclass(kw_only=True)
class Evaluation(Scored):
    """Counts answers. A file that cannot be run is a wrong one, in no column of `confusion`."""

    task: ClassVar[str] = "classes"
    _FIGURES: ClassVar[tuple[str, ...]] = ("accuracy",)

    labels: list[str]
    confusion: Array = field(repr=False)  # [true, predicted]
    support: Array = field(repr=False)  # each class's answers
    mistakes: list[Mistake] = field(repr=False)  # the worst first

    @property
    def total(self) -> int:
        return int(self.support.sum())

    @property
    def correct(self) -> int:
        return int(self.confusion.trace())

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.correct, self.total)

    @property
    def precision(self) -> list[float | None]:
        """Gives a share for each class, or None if the class was never predicted."""
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @property
    def recall(self) -> list[float | None]:
        """Gives a share for each class, or None if the class has no files."""
        return _shares(self.confusion.diagonal(), self.support)

    def _facts(self) -> dict[str, Any]:
        shown = "total", "correct", "labels", "precision", "recall"
        return {
            **{key: getattr(self, key) for key in shown},
            "interval": list(self.interval),
            "support": self.support.tolist(),
            "confusion": self.confusion.tolist(),
            "mistakes": self.mistakes,
            **super()._facts(),
        }

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Saves the confusion matrix as a PNG."""
        title = f"{Path(self.model).name}: {self.correct:,} of {self.total:,}, {self.accuracy:.1%}"
        save_confusion(Path(path), title, self.labels, self.confusion, self.support)

    def _show(self, page: Page) -> None:
        low, high = self.interval
        line = f"accuracy {self.accuracy:.2%}: {self.correct:,} of {self.total:,} right"
        page.say(f"{line} (95% interval {low:.1%} to {high:.1%})", "bold")
        self._show_gaps(page, "which counts as wrong")
        page.say()
        self._show_classes(page)
        if self.mistakes:
            self._show_mistakes(page)

    def _show_classes(self, page: Page) -> None:
        labels, precision, recall = self.labels, self.precision, self.recall
        listed = list(range(len(labels)))
        if len(labels) > _MOST_CLASSES_LISTED:
            page.say(f"the {_MOST_CLASSES_LISTED} classes with the lowest recall; the JSON has all")
            listed.sort(key=lambda k: math.inf if (share := recall[k]) is None else share)
            del listed[_MOST_CLASSES_LISTED:]
        rows = [
            [k, labels[k], f"{self.support[k]:,}", percent(precision[k]), percent(recall[k])]
            for k in listed
        ]
        page.table([">", "class", ">answers", ">precision", ">recall"], rows)
        if len(labels) <= _MOST_IN_MATRIX:
            title = "confusion: a row for each true class, a column for each answer"
            page.say(title, "bold", gap=True)
            cells = [[k, labels[k], *(n or "." for n in self.confusion[k])] for k in listed]
            page.table([">", "class", *(f">{k}" for k in listed)], cells, folds=False)

    def _show_mistakes(self, page: Page) -> None:
        rows = []
        for path, true, answer, true_score, score, step in self.mistakes[:MOST_SHOWN]:
            place = place_of(path, step)
            names = self.labels[true], self.labels[answer]
            rows.append([place, names[0], f"{true_score:.3f}", names[1], f"{score:.3f}"])
        mistakes = counted(len(self.mistakes), "mistake")
        page.say(f"the worst {len(rows)} of {mistakes}", "bold", gap=True)
        page.table(["file", "true", ">score", "answer", ">score"], rows, folds=False)


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """Returns the 95% interval of a share, which holds up near 0 and 1."""
    middle, reach = hits + _Z**2 / 2, _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    return max((middle - reach) / (total + _Z**2), 0), min((middle + reach) / (total + _Z**2), 1)


def _shares(parts: Array, wholes: Array) -> list[float | None]:
    return [p / w if w else None for p, w in zip(parts.tolist(), wholes.tolist(), strict=True)]
