"""The task `classes`: how often a classifier is right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._data.arrays.reader import Block
from ..._data.errors import about
from ..._data.folders import some_of
from ..._data.notes import tell
from ..._data.sources import InputStream
from ..._data.spelling import given, named
from ..._data.truth.dataset import Truth
from ..._data.truth.numbering import TwoOrders, check_case_order, number_classes
from ..._engine.graph import Array
from ..._engine.limits import MAX_CLASSES
from ..answers.classes import Classes
from ..answers.scores import Scores
from ..runner import Outcome, Steps
from .accuracy import Evaluation, Mistake
from .marking import Exam, Marker, Pairs, Pool
from .scored import Scored


class ClassMarks(NamedTuple):
    """Holds the classes of the right answers, and the others."""

    right: list[int]
    mistakes: list[Mistake]  # without a path


class ClassMarker(Marker[ClassMarks]):
    recording_pool = "peak"

    def __init__(self, exam: Exam) -> None:
        output, path = exam.output, exam.setup.path
        self._classes = classes = Classes(output)
        others = f"{given('task', 'regression')} or {given('task', 'anomaly')}"
        doubt = (
            f"{path.name}: {output.head.doubt()}, and only a classifier has an accuracy. "
            f"If it is one, pass {given('task', 'classes')}; otherwise {others}"
        )
        if not (output.is_classifier or output.head.may_hold_classes):
            raise ValueError(doubt)
        if classes.count > MAX_CLASSES:
            raise ValueError(
                f"{path}: {output.tensor} is past the limit of {MAX_CLASSES:,} classes"
            )
        with about(exam.data.source):
            is_shown = output.is_classifier or exam.labels
            true, self.labels = _numbered(exam, classes, None if is_shown else doubt)
        output.take_labels(self.labels[-output.head.width :])
        if rule := classes.rule():
            tell(f"{path.name}: {rule}")
        super().__init__(exam, true, classes.answers_per_step, leaves_out=True)

    def answers(self, stream: InputStream, steps: Steps) -> Iterator[tuple[Block, Array]]:
        for _, outputs in steps:
            yield outputs, self._classes.scores(self.output.values(outputs))

    def mark(self, pairs: Pairs) -> ClassMarks:
        return _marked(pairs, self._classes.best(pairs.predicted))

    def mark_pooled(self, true: Array, stream: InputStream, steps: Steps, pool: Pool) -> ClassMarks:
        if pool == "mean":
            return super().mark_pooled(true, stream, steps, pool)
        seen, output = Scores(self.output), self.output
        for _, outputs in steps:
            counts = output.counts(outputs, seen.steps)
            _require_numbers(seen.add(outputs)[counts])
        if not seen.ready_steps:
            raise ValueError(f"the model gives no answer in its {seen.steps} steps")
        if seen.ready_steps > 1:
            tell("of several steps, the class with the highest peak wins (the pool is peak)")
        best, peaks = self._classes.at_peaks(seen)
        return _marked(Pairs(true, peaks[None], None), np.array([best]))

    def result(self, outcomes: Iterable[Outcome[list[ClassMarks]]], **common: Any) -> Scored:
        count, hits, mistakes = self._classes.count, Counter[int](), []
        confusion, failed = np.zeros((count, count), np.int64), np.zeros(count, np.int64)
        for outcome in outcomes:
            if outcome.value is None:
                true, is_kept = self.truth_of(outcome.file)
                np.add.at(failed, true[is_kept], 1)
            for right, wrong in outcome.value or ():
                hits.update(right)
                for mistake in wrong:
                    confusion[mistake.true, mistake.predicted] += 1
                    mistakes.append(mistake._replace(path=outcome.file.location))
        np.fill_diagonal(confusion, [hits[number] for number in range(count)])
        mistakes.sort(key=lambda mistake: mistake.true_score - mistake.predicted_score)
        support = confusion.sum(axis=1) + failed
        return Evaluation(
            labels=self.labels, confusion=confusion, support=support, mistakes=mistakes, **common
        )


def _require_numbers(scores: Array) -> None:
    if np.isnan(scores).any():
        raise ValueError("the model's answer is NaN")


def _marked(pairs: Pairs, predicted: Array) -> ClassMarks:
    true, scores, steps = pairs
    _require_numbers(scores)
    marks = ClassMarks([], [])
    for row, (wanted, answer) in enumerate(zip(true.tolist(), predicted.tolist(), strict=True)):
        if wanted == answer:
            marks.right.append(wanted)
            continue
        both, step = (
            (scores.item(row, wanted), scores.item(row, answer)),
            None if steps is None else steps.item(row),
        )
        marks.mistakes.append(Mistake("", wanted, answer, *both, step))
    return marks


def is_one_hot(numbers: Array, width: int) -> bool:
    if width < 2 or numbers.shape[1] % width:
        return False
    rows = numbers.reshape(-1, width)
    return bool((rows.max(axis=1) == 1).all() and (np.count_nonzero(rows, axis=1) == 1).all())


def _numbered(exam: Exam, classes: Classes, doubt: str | None) -> tuple[Array, list[str]]:
    """Returns the classes [entries, answers], and their names.

    `doubt` is the error for a model that only the truth can show to be a classifier.
    """
    data, labels, count = exam.data, exam.labels, classes.count
    if data.truth.width > 1 and (chosen := _chosen_columns(data.truth, classes)) is not None:
        return _by_headings(chosen, data.truth.headings, labels, count)
    truth = data.truth.as_names()
    uses = truth.where(data.single).uses()
    if data.folders:  # those that are empty count too, if they complete the classes
        uses = Counter(
            list(data.folders if labels is None and len(data.folders) == count else uses)
        )
    try:
        numbers, names = number_classes(uses, labels, count, "folder" if data.folders else "class")
    except ValueError as error:
        if doubt is None or isinstance(error, TwoOrders):
            raise
        raise ValueError(f"{error}. {doubt}") from None
    if labels is None and data.counts is not None:
        check_case_order(names)
    if doubt and (found := len(set(numbers.values()))) < count:
        raise ValueError(f"it has classes for only {found} of {count} output values. {doubt}")
    return truth.translated(numbers), names


def _by_headings(
    chosen: Array, headings: Sequence[str], labels: list[str] | None, count: int
) -> tuple[Array, list[str]]:
    """One-hot columns may be headed by their classes, after a prefix such as "species_"."""
    prefix = "".join(headings[:1]).rpartition("_")[0]
    while prefix and not all(heading.startswith(f"{prefix}_") for heading in headings):
        prefix = prefix.rpartition("_")[0]
    names = [heading.removeprefix(f"{prefix}_") for heading in headings]
    if len(set(filter(None, names))) != count:
        return chosen, labels or list(map(str, range(count)))
    if labels is None:
        tell(f"the classes are taken in the order of its columns: {some_of(names)}")
        return chosen, names
    numbers, _ = number_classes(Counter(names), labels, count, "heading")
    return np.array([numbers[name] for name in names])[chosen], labels


def _chosen_columns(truth: Truth, classes: Classes) -> Array | None:
    """Reads one-hot rows. Returns None where a row has the class of each of a step's answers."""
    count, rows = classes.count, truth.values
    if truth.names is None and is_one_hot(rows, count):
        return np.asarray(rows.reshape(len(rows), -1, count).argmax(axis=2))
    if truth.width == classes.answers_per_step:
        return None
    are_shares = truth.names is None and rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1, 0.02)
    if not are_shares or truth.width != count:
        raise ValueError(
            f"expected a class or {count} one-hot values for each sample, found other rows "
            f"of {truth.width}; {named('truth_column')} picks a column"
        )
    if (ties := np.flatnonzero((rows == rows.max(axis=1, keepdims=True)).sum(axis=1) > 1)).size:
        raise ValueError(f"sample {ties[0]} has no single class, but {rows[ties[0]][:12].tolist()}")
    tell("each sample's class is that of its highest value")
    return np.asarray(rows.argmax(axis=1)[:, None])
