"""Counts how often a classifier is right."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

import numpy as np

from ..._data.folders import InputFile
from ..._data.labels.dataset import Dataset
from ..._data.notes import tell
from ..._data.setup import Setup
from ..._data.sources import InputStream
from ..._data.spelling import named
from ..._engine.graph import Array
from ..answers.classes import Classes
from ..answers.scores import Scores
from ..runner import FileJob, Outcome, Steps
from .evaluation import Evaluation, Mistake

Pool = Literal["none", "peak", "mean"]


class Marks(NamedTuple):
    """Holds how many of one file's answers were right, and the others."""

    right: int
    mistakes: list[Mistake]  # without a path


class Classifier(FileJob[Marks]):
    """Marks each file's answers against its class."""

    def __init__(self, setup: Setup, classes: Classes, data: Dataset, pool: Pool | None) -> None:
        super().__init__(setup)
        if pool not in (None, *get_args(Pool)):
            raise ValueError(f"{named('pool')}: expected none, peak or mean, found {pool!r}")
        self._classes, self._pool = classes, pool
        self._truth = {file.name: true for file, true in zip(data.files, data.classes, strict=True)}

    def judge(self, file: InputFile, stream: InputStream, steps: Steps) -> Marks:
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
        tell("each of its steps is an answer, as on the device (the pool is none)")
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
            tell(f"of several steps, the class with the highest {pool} wins (the pool is {pool})")
        if pool == "peak" and not np.isnan(total).any():
            return classes.at_peaks(seen)
        means = total / (seen.ready_steps * classes.answers_per_step)
        return int(classes.best(means[None])[0]), means


def _marked(true: int, predicted: Array, scores: Array, steps: Array | None) -> Marks:
    # `steps` has the number of each step, of which each may have several answers.
    if np.isnan(scores).any():
        raise ValueError("the model's answer is NaN")
    mistakes = []
    for row in np.flatnonzero(predicted != true).tolist():
        answer = predicted.item(row)
        step = None if steps is None else steps.item(row * len(steps) // len(scores))
        both = scores.item(row, true), scores.item(row, answer)
        mistakes.append(Mistake("", true, answer, *both, step))
    return Marks(len(scores) - len(mistakes), mistakes)


def tally(result: Evaluation, data: Dataset, outcomes: Iterable[Outcome[Marks]]) -> None:
    """Adds each file's marks to a result that starts empty."""
    for outcome, true in zip(outcomes, data.classes, strict=True):
        right, mistakes = outcome.value or (0, [])
        result.support[true] += max(right + len(mistakes), 1)
        result.confusion[true, true] += right
        for mistake in mistakes:
            result.confusion[true, mistake.predicted] += 1
            result.mistakes.append(mistake._replace(path=outcome.file.location))
    result.mistakes.sort(key=lambda mistake: mistake.true_score - mistake.predicted_score)
