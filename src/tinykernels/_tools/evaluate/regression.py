"""The task `regression`: how far a model's values are from the true ones.

The figures are scikit-learn's, with its plain mean over the output's values.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from ..._data.arrays.reader import Block
from ..._data.errors import about
from ..._data.notes import tell
from ..._data.sources import InputStream
from ..._engine.graph import FLOAT64, Array
from ..answers.heads import Head
from ..plots.scores import save_scatter
from ..runner import Outcome, Steps
from ..wording import counted, first_few
from .marking import Exam, Gathered, Marker, Pairs, finite
from .scored import MOST_KEPT, MOST_SHOWN, Scored, place_of

if TYPE_CHECKING:
    from ..page import Page

_MOST_LISTED = 20  # of the output's values


class Errors(NamedTuple):
    """Holds the figures of one of the output's values."""

    mae: float
    rmse: float
    r2: float


class Miss(NamedTuple):
    """Describes an answer. `error` is its mean absolute error."""

    path: str
    step: int | None
    true: list[float]
    predicted: list[float]
    error: float


@dataclass(kw_only=True)
class RegressionEvaluation(Scored):
    """Holds every answer and its truth, as arrays [answers, values]."""

    task: ClassVar[str] = "regression"
    _FIGURES: ClassVar[tuple[str, ...]] = ("mae", "rmse", "r2")

    true: Array = field(repr=False)
    predicted: Array = field(repr=False)
    worst: list[Miss] = field(repr=False)

    @property
    def total(self) -> int:
        return len(self.true)

    @functools.cached_property
    def by_output(self) -> list[Errors]:
        gaps = self.predicted - self.true
        squares, variance = np.square(gaps).mean(axis=0), self.true.var(axis=0)
        # A truth that never varies is explained wholly or not at all.
        varies = np.ptp(self.true, axis=0) > 0
        r2 = np.where(varies, 1 - squares / np.where(varies, variance, 1), squares == 0)
        figures = np.abs(gaps).mean(axis=0), np.sqrt(squares), r2
        return list(map(Errors._make, np.transpose(figures).tolist()))

    @property
    def mae(self) -> float:
        return float(np.mean([each.mae for each in self.by_output]))

    @property
    def rmse(self) -> float:
        return float(np.mean([each.rmse for each in self.by_output]))

    @property
    def r2(self) -> float:
        return float(np.mean([each.r2 for each in self.by_output]))

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Saves the answers against the truth as a PNG."""
        title = f"{Path(self.model).name}: {self._headline()}"
        save_scatter(Path(path), title, self.true, self.predicted)

    def _facts(self) -> dict[str, Any]:
        shown = "total", "by_output", "worst"
        return {key: getattr(self, key) for key in shown} | super()._facts()

    def _headline(self) -> str:
        figures = f"MAE {self.mae:.4g}, RMSE {self.rmse:.4g}, R2 {self.r2:.4f}"
        return f"{figures} over {counted(self.total, 'answer')}"

    def _show(self, page: Page) -> None:
        page.say(self._headline(), "bold")
        self._show_gaps(page)
        if 1 < len(self.by_output) <= _MOST_LISTED:
            page.say()
            rows = [[k, *(f"{x:.4g}" for x in each)] for k, each in enumerate(self.by_output)]
            page.table([">value", ">MAE", ">RMSE", ">R2"], rows)
        rows = [
            [place_of(path, step), first_few(true), first_few(predicted), f"{error:.4g}"]
            for path, step, true, predicted, error in self.worst[:MOST_SHOWN]
        ]
        page.say(f"the {len(rows)} largest errors", "bold", gap=True)
        page.table(["file", ">true", ">answer", ">error"], rows, folds=False)


def fits(width: int, head: Head) -> bool:
    """Tells whether a truth of so many numbers stands for the output, or for each of its rows."""
    return width in (head.tensor.size, *head.tensor.shape[-1:])


class RegressionMarker(Marker[Pairs]):
    def __init__(self, exam: Exam) -> None:
        data, head = exam.data, exam.output.head
        # A value that is measured changes in most windows. One that is set changes as a label does.
        is_measured = data.spans is not None and data.spans.mean() > 0.5
        with about(data.source):
            if not fits(width := data.truth.width, head):
                raise ValueError(
                    f"it has {counted(width, 'value')} for each sample, which do not fit {head}"
                )
            true = data.truth.as_numbers(exam.setup.reading.decimal).astype(FLOAT64)
            if np.abs(true).max() > np.finfo(np.float32).max:
                raise ValueError("it has a value that is too large for any model to give")
            if is_measured:
                tell("it changes within most windows, so each takes the value of its last row")
        super().__init__(exam, true[:, None], head.tensor.size // width, not is_measured)

    def answers(self, stream: InputStream, steps: Steps) -> Iterator[tuple[Block, Array]]:
        for _, outputs in steps:
            yield outputs, self.output.values(outputs).reshape(-1, self.targets.shape[-1])

    def mark(self, pairs: Pairs) -> Pairs:
        return finite(pairs)

    def result(self, outcomes: Iterable[Outcome[list[Pairs]]], **common: Any) -> Scored:
        answers = Gathered.of(outcomes, common["errors"])
        true, predicted = answers.true, answers.predicted
        errors = np.abs(predicted - true).mean(axis=1)
        worst = [
            Miss(*answers.place(k), true[k].tolist(), predicted[k].tolist(), errors.item(k))
            for k in np.argsort(-errors, kind="stable")[:MOST_KEPT].tolist()
        ]
        return RegressionEvaluation(true=true, predicted=predicted, worst=worst, **common)
