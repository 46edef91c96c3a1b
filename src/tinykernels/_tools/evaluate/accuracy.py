"""How often a classifier is right."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from ..._data.folders import InputFile
from ..._data.labels.dataset import Dataset
from ..._data.notes import tell
from ..._data.setup import Setup
from ..._data.sources import Stream
from ..._engine.graph import Array
from ..answers.scores import LIKELY, MainOutput, Scores
from ..plots.figures import save_confusion
from ..report import Report
from ..runner import Job, Outcome, Steps

Pool = Literal["none", "peak", "mean"]

_Z = 1.959964  # for 95%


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
class Evaluation(Report):
    """Counts answers. A file that cannot be run is a wrong one, in no column of `confusion`."""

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
        """None for a class that was never predicted."""
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @property
    def recall(self) -> list[float | None]:
        """None for a class without files."""
        return _shares(self.confusion.diagonal(), self.support)

    def as_json(self) -> dict[str, Any]:
        shown = "total", "correct", "accuracy", "labels", "precision", "recall"
        return {
            **{key: getattr(self, key) for key in shown},
            "interval": list(self.interval),
            "support": self.support.tolist(),
            "confusion": self.confusion.tolist(),
            "mistakes": [mistake.as_json() for mistake in self.mistakes],
            **super().as_json(),
        }

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Saves the confusion matrix as a PNG."""
        title = f"{Path(self.model).name}: {self.correct:,} of {self.total:,}, {self.accuracy:.1%}"
        save_confusion(Path(path), title, self.labels, self.confusion, self.support)


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share, which holds up near 0 and 1."""
    middle, reach = hits + _Z**2 / 2, _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    return max((middle - reach) / (total + _Z**2), 0), min((middle + reach) / (total + _Z**2), 1)


def _shares(parts: Array, wholes: Array) -> list[float | None]:
    return [p / w if w else None for p, w in zip(parts.tolist(), wholes.tolist(), strict=True)]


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
        """A single score stands for two classes. On the threshold itself, the second one wins."""
        if scores.shape[1] > 1:
            return scores
        return np.hstack((np.nextafter(2 * self._threshold - scores, -np.inf), scores))

    def best(self, scores: Array) -> Array:
        """Returns each answer's class."""
        if self._head.is_image_grid and self._head.width > 1:
            return self.output.ranking(scores, of_many=True)[:, 0]
        return np.asarray(scores.argmax(axis=1))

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


class Marks(NamedTuple):
    """Holds how many of one file's answers were right, and the others."""

    right: int
    mistakes: list[Mistake]  # without a path


class Classifier(Job[Marks]):
    """Marks each file's answers against its class."""

    def __init__(self, setup: Setup, classes: Classes, data: Dataset, pool: Pool | None) -> None:
        super().__init__(setup)
        if pool not in (None, *get_args(Pool)):
            raise ValueError(f"--pool: expected none, peak or mean, found {pool!r}")
        self._classes, self._pool = classes, pool
        self._truth = {file.name: true for file, true in zip(data.files, data.classes, strict=True)}

    def judge(self, file: InputFile, stream: Stream, steps: Steps) -> Marks:
        classes, true = self._classes, self._truth[file.name]
        blocks = iter(steps)
        first = next(blocks, None)  # now the stream knows what the file holds
        blocks = itertools.chain([first] if first else [], blocks)
        pool = self._pool or ("peak" if stream.is_timed else "none")
        if pool != "none":
            predicted, scores = self._pooled(blocks, pool)
            return _marked(true, np.array([predicted]), scores[None], None)

        right, mistakes, done = 0, [], 0
        for _, outputs in blocks:
            values, numbers = classes.output.values(outputs), np.arange(len(outputs[0])) + done
            if not classes.output.always_counts:
                counts = classes.output.counts(outputs, done)
                values, numbers = values[counts], numbers[counts]
            scores = classes.scores(values)
            marks = _marked(true, classes.best(scores), scores, numbers)
            right, done = right + marks.right, done + len(outputs[0])
            mistakes += marks.mistakes
        if not right and not mistakes:
            raise ValueError(f"the model gives no answer in its {done} steps")
        if done == 1:
            return Marks(right, [mistake._replace(step=None) for mistake in mistakes])
        tell("each of its steps is an answer, as on the device (--pool)")
        return Marks(right, mistakes)

    def _pooled(self, steps: Steps, pool: Pool) -> tuple[int, Array]:
        classes, output = self._classes, self._classes.output
        seen, total = Scores(output), np.zeros(classes.count)
        for _, outputs in steps:
            counted = output.values(outputs)[output.counts(outputs, seen.steps)]
            seen.add(outputs)
            with np.errstate(invalid="ignore"):
                total += classes.scores(counted).sum(axis=0)
        if not seen.ready_steps:
            raise ValueError(f"the model gives no answer in its {seen.steps} steps")
        if seen.ready_steps > 1:
            tell(f"of several steps, the class with the highest {pool} wins (--pool)")
        if pool == "peak" and not np.isnan(total).any():
            return classes.at_peaks(seen)
        means = total / (seen.ready_steps * classes.answers_per_step)
        return int(classes.best(means[None])[0]), means


def _marked(true: int, predicted: Array, scores: Array, steps: Array | None) -> Marks:
    """`steps` has the number of each step, of which each may have several answers."""
    if np.isnan(scores).any():
        raise ValueError("the model's answer is NaN")
    mistakes = []
    for row in np.flatnonzero(predicted != true).tolist():
        answer = predicted.item(row)
        step = None if steps is None else steps.item(row * len(steps) // len(scores))
        both = scores.item(row, true), scores.item(row, answer)
        mistakes.append(Mistake("", true, answer, *both, step))
    return Marks(len(scores) - len(mistakes), mistakes)


def summarize(model: Path, data: Dataset, outcomes: Iterable[Outcome[Marks]]) -> Evaluation:
    count = len(data.labels)
    result = Evaluation(
        model=str(model),
        labels=data.labels,
        confusion=np.zeros((count, count), np.int64),
        support=np.zeros(count, np.int64),
        mistakes=[],
    )
    for outcome, true in zip(outcomes, data.classes, strict=True):
        result._record(outcome)
        right, mistakes = outcome.value or (0, [])
        result.support[true] += max(right + len(mistakes), 1)
        result.confusion[true, true] += right
        for mistake in mistakes:
            result.confusion[true, mistake.predicted] += 1
            result.mistakes.append(mistake._replace(path=outcome.file.location))
    result.mistakes.sort(key=lambda mistake: mistake.true_score - mistake.predicted_score)
    return result
