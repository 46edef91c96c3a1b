"""Which task a model and its truth settle, and the options that belong to each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args

import numpy as np

from ..._data.errors import about
from ..._data.labels.names import Labels, labels_for
from ..._data.notes import tell
from ..._data.reading import as_keys
from ..._data.setup import InputSource, Setup, only_paths
from ..._data.spelling import given, named
from ..._data.tables.numerals import Numerals, is_number
from ..._data.truth import TruthColumn, TruthSource, find_dataset
from ..._data.truth.dataset import AnswerShape
from ..._engine.graph import Array
from ..answers.classes import Classes
from ..answers.heads import Task
from ..answers.scores import MainOutput
from . import anomaly, classification, regression
from .marking import Exam, Marker, Pool

_MARKERS: dict[Task, Callable[[Exam], Marker[Any]]] = {
    "classes": classification.ClassMarker,
    "regression": regression.RegressionMarker,
    "anomaly": anomaly.AnomalyMarker,
}
_OWNERS: dict[str, Task] = {
    "labels": "classes",
    "min_accuracy": "classes",
    "max_mae": "regression",
    "max_rmse": "regression",
    "min_r2": "regression",
    "anomaly": "anomaly",
    "threshold": "anomaly",
    "min_auc": "anomaly",
}


def set_exam(
    setup: Setup,
    output: MainOutput,
    data: InputSource,
    truth: TruthSource | None,
    column: TruthColumn | None,
    labels: Labels | None,
    anomalies: str | int | Sequence[str | int] | None,
) -> Exam:
    if setup.manifest:
        both = f"{named('positives')} and {named('negatives')}"
        raise ValueError(f"{setup.sources[0]}: for a wake word, pass {both}")
    names = labels_for(setup, labels, Classes(output).count)
    answer = AnswerShape(max(output.tensor.size, 1), max(output.head.answers, 1))
    dataset = find_dataset(setup, data, truth, column, only_paths(labels), answer)
    keys = () if anomalies is None else as_keys(anomalies, "anomaly")
    return Exam(setup, output, dataset, names, anomaly=keys)


def settled_task(exam: Exam, task: Task | None, options: Mapping[str, Any]) -> Task:
    """Raises ValueError if the task is in doubt, or if an option is another task's."""
    if exam.pool not in (None, *get_args(Pool)):
        raise ValueError(f"{named('pool')}: expected none, peak or mean, found {exam.pool!r}")
    if exam.pool not in (None, "none") and exam.data.counts is not None:
        raise ValueError(f"{named('pool')} joins a file's steps, but each has a truth of its own")
    if task is None:
        task = "anomaly" if exam.anomaly else _inferred(exam)
        if task != "classes" and not exam.anomaly:
            tell(f"the task is {task}, by the model's output and the truth")
    if task != "regression" and exam.data.spans is not None and exam.data.spans.all():
        raise ValueError(f"{exam.data.source}: no window has a single label in all of its rows")
    for option, value in options.items():
        if value is not None and _OWNERS[option] != task:
            raise ValueError(f"{named(option)} goes with the task {_OWNERS[option]}, not {task}")
    return task


def marker_for(exam: Exam, task: Task) -> Marker[Any]:
    return _MARKERS[task](exam)


def _inferred(exam: Exam) -> Task:
    head, truth = exam.output.head, exam.data.truth
    try:
        numbers = truth.as_numbers(exam.setup.reading.decimal)
    except ValueError:
        numbers = None
    is_whole = numbers is None or numbers.dtype.kind != "f" or not (numbers % 1).any()
    fits = numbers is not None and regression.fits(truth.width, head)
    if exam.labels or (head.shows_classes and (is_whole or not fits)):
        return "classes"
    if head.is_reconstruction and truth.width == 1 and is_whole and not fits:
        names = [name for name in truth.as_names().uses() if name]
        if anomaly.is_plain(names):
            return "anomaly" if head.tensor.size > 2 else _ask(exam, "anomaly")
        if exam.data.counts is not None:  # the labels may as well be kinds of faults
            return _ask(exam, "anomaly")
    if numbers is None or not fits or classification.is_one_hot(numbers, head.width):
        return "classes"  # which may still be in doubt, once the classes are counted
    return "regression" if _cannot_be_classes(exam, numbers, is_whole) else _either(exam, is_whole)


def _cannot_be_classes(exam: Exam, numbers: Array, is_whole: bool) -> bool:
    if exam.output.head.shows_classes:  # of several scores, fractions may be soft labels
        return exam.data.truth.width == 1
    return not is_whole or len(np.unique(numbers)) > 2


def _either(exam: Exam, is_whole: bool) -> Task:
    # Two folders, or two classes in a table of files, show what a single score is.
    is_per_file = exam.data.counts is None and not any(file.held for file in exam.data.files)
    return "classes" if is_per_file and is_whole else _ask(exam, "regression")


def _ask(exam: Exam, other: Task) -> Task:
    raise ValueError(
        f"{exam.setup.path.name}: its {exam.output.head} and the truth fit two tasks; "
        f"pass {given('task', 'classes')} or {given('task', other)}"
    )


def limits_of(gates: Mapping[str, Any]) -> dict[str, float]:
    """Returns those that were given, as numbers."""
    return {
        key: _as_share(key, value) if key in ("min_accuracy", "min_auc") else as_number(key, value)
        for key, value in gates.items()
        if value is not None
    }


def as_number(option: str, value: object, expected: str = "a number") -> float:
    text = str(value).strip()
    # A comma is a decimal mark, unless it may as well group thousands.
    marks = [mark for mark in ".," if is_number(text, mark)]
    if not marks or ("," in text and marks != [","]):
        raise ValueError(f"{named(option)}: expected {expected}, found {value!r}")
    with about(named(option)):
        return float(Numerals(marks[0], None).read([text])[0])


def _as_share(option: str, share: object) -> float:
    """Takes 0.9, 90 or "90%"."""
    expected = "a share such as 0.9 or 90%"
    number = as_number(option, str(share).rstrip("% "), expected)
    if not 0 <= number <= 100:
        raise ValueError(f"{named(option)}: expected {expected}, found {share!r}")
    return round(number / 100, 12) if "%" in str(share) or number > 1 else number
