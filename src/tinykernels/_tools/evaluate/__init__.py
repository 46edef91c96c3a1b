"""Measures a model on a data set: a classifier's accuracy, or a wake word's curve."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Unpack, overload

import numpy as np

from ..._data.labels.dataset import Dataset, from_folders, from_table
from ..._data.labels.names import Labels, labels_for
from ..._data.notes import Notebook, tell
from ..._data.options import ToolOptions, check_names
from ..._data.setup import InputSource, ModelSource, PathLike, Setup, paths_among
from ..._data.spelling import given, named
from ..._engine.limits import MAX_CLASSES
from ..answers.classes import Classes
from ..answers.heads import Task
from ..answers.scores import MainOutput
from ..plots.figures import checked_plot
from ..preparation import prepare_for_figures
from . import accuracy, cutoffs
from .accuracy import Classifier, Pool
from .cutoffs import LEVELS, Listener, WakeWordEvaluation
from .evaluation import Evaluation

__all__ = ["Evaluation", "WakeWordEvaluation", "evaluate", "evaluate_wake_word"]


@overload
def evaluate(
    model: ModelSource,
    data: PathLike,
    *,
    truth: PathLike | None = None,
    truth_column: str | int | None = None,
    labels: Labels | None = None,
    head: str | int | None = None,
    task: Task | None = None,
    pool: Pool | None = None,
    min_accuracy: float | str | None = None,
    plot: PathLike | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ToolOptions],
) -> Evaluation: ...


@overload
def evaluate(
    model: ModelSource,
    *,
    positives: InputSource,
    negatives: InputSource,
    head: str | int | None = None,
    plot: PathLike | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ToolOptions],
) -> WakeWordEvaluation: ...


def evaluate(
    model: ModelSource,
    data: PathLike | None = None,
    *,
    truth: PathLike | None = None,
    truth_column: str | int | None = None,
    labels: Labels | None = None,
    head: str | int | None = None,
    task: Task | None = None,
    pool: Pool | None = None,
    min_accuracy: float | str | None = None,
    positives: InputSource | None = None,
    negatives: InputSource | None = None,
    plot: PathLike | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ToolOptions],
) -> Evaluation | WakeWordEvaluation:
    """Measures a classifier's accuracy on `data`, or a wake word's on `positives` and `negatives`.

    `data` has a folder for each class, or files whose classes are in the table `truth`. The result
    is true if every file could be run, and the accuracy is at least `min_accuracy`.
    """
    check_names(evaluate, options, ToolOptions)
    if data is None and positives is not None and negatives is not None:
        if any(k is not None for k in (truth, truth_column, labels, task, pool, min_accuracy)):
            names = ", ".join(map(named, ["truth", "labels", "task", "pool", "min_accuracy"]))
            raise ValueError(f"{names} go with a data set, and not with a wake word's positives")
        return evaluate_wake_word(
            model,
            positives,
            negatives,
            head=head,
            plot=plot,
            threads=threads,
            scheduler=scheduler,
            **options,
        )
    if data is None or positives is not None or negatives is not None:
        raise ValueError(f"give a data set, or both {named('positives')} and {named('negatives')}")

    least, notebook = _as_share(min_accuracy), Notebook()
    with notebook.collecting():
        setup = Setup.load(model, options)
        picture = checked_plot(plot, [*setup.sources, *paths_among([data, truth])])
        classes = Classes(_settled_output(setup, head, task))
        dataset = _data_set(setup, classes, Path(data), truth, truth_column, labels)
        job = Classifier(setup, classes, dataset, pool)
        prepare_for_figures(setup, dataset.files, picture)
        result = Evaluation(
            model=str(setup.path),
            labels=dataset.labels,
            confusion=np.zeros((classes.count, classes.count), np.int64),
            support=np.zeros(classes.count, np.int64),
            mistakes=[],
            min_accuracy=least,
            _notebook=notebook,
        )
        with contextlib.closing(job.outcomes(dataset.files, result, threads, scheduler)) as each:
            accuracy.tally(result, dataset, each)
    if picture:
        result.plot(picture)
    return result


def evaluate_wake_word(
    model: ModelSource,
    positives: InputSource,
    negatives: InputSource,
    *,
    head: str | int | None = None,
    plot: PathLike | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ToolOptions],
) -> WakeWordEvaluation:
    """Measures a wake word's recall against its false accepts per hour.

    Each of `positives` holds the wake word, and none of `negatives` does.
    """
    check_names(evaluate_wake_word, options, ToolOptions)
    notebook = Notebook()
    with notebook.collecting():
        setup = Setup.load(model, options)
        picture = checked_plot(plot, [*setup.sources, *paths_among([positives, negatives])])
        job = Listener(setup, _settled_output(setup, head, None))
        wanted = setup.find([positives], noun="positive")
        others = setup.find([negatives], noun="negative")
        if not wanted or not others:
            raise ValueError("expected both positives and negatives")
        job.positives = {os.path.abspath(file.location) for file in wanted}
        for file in others:
            if os.path.abspath(file.location) in job.positives:
                raise ValueError(f"{file.location}: it is among the positives and the negatives")
        if setup.manifest is None:
            tell(
                f"without a manifest, the window is {job.window} steps and the cutoff {job.cutoff}"
            )
        prepare_for_figures(setup, wanted + others, picture)
        result = WakeWordEvaluation(
            model=str(setup.path),
            positives=len(wanted),
            negative_hours=0,
            chosen=int(job.cutoff * (LEVELS - 1)),
            detected=[],
            false_accepts=[],
            _notebook=notebook,
        )
        with contextlib.closing(job.outcomes(wanted + others, result, threads, scheduler)) as each:
            cutoffs.tally(result, each)
    if picture:
        result.plot(picture)
    return result


def _as_share(share: float | str | None) -> float | None:
    """Takes 0.9, 90 or "90%"."""
    if share is None:
        return None
    try:
        number = float(str(share).rstrip("% ").replace(",", "."))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise ValueError(
            f"{named('min_accuracy')}: expected a share such as 0.9 or 90%, found {share!r}"
        )
    return round(number / 100, 12) if "%" in str(share) or number > 1 else number


def _settled_output(setup: Setup, head: str | int | None, task: Task | None) -> MainOutput:
    output = MainOutput(setup.network, head, task)
    if not output.is_settled:
        raise ValueError(f"{setup.path}: {output.request()}")
    return output


def _data_set(
    setup: Setup,
    classes: Classes,
    folder: Path,
    truth: PathLike | None,
    truth_column: str | int | None,
    labels: Labels | None,
) -> Dataset:
    """Finds the files and their classes, which may be what shows the model to be a classifier."""
    output, count = classes.output, classes.count
    doubt = (
        f"{setup.path.name}: {output.head.doubt()}, and only a classifier has an accuracy. "
        f"If it is one, pass {given('task', 'classes')}"
    )
    if setup.manifest:
        both = f"{named('positives')} and {named('negatives')}"
        raise ValueError(f"{setup.sources[0]}: for a wake word, pass {both}")
    if truth is None and truth_column is not None:
        raise ValueError(f"{named('truth_column')} goes with {named('truth')}")
    if not (output.is_classifier or output.head.may_hold_classes):
        raise ValueError(doubt)
    if count > MAX_CLASSES:
        raise ValueError(
            f"{setup.path}: {output.tensor} is past the limit of {MAX_CLASSES:,} classes"
        )
    if not folder.is_dir():
        found = "a file" if folder.exists() else "nothing"
        raise ValueError(f"{folder}: expected a folder, found {found}")

    names = labels_for(setup, labels, count)
    ignored = [*setup.sources, *([Path(labels)] if isinstance(labels, str | os.PathLike) else [])]
    unless_fitting = None if output.is_classifier or names else doubt
    if truth is None:
        dataset = from_folders(folder, names, count, ignored, unless_fitting)
    else:
        column = None if truth_column is None else str(truth_column)
        dataset = from_table(folder, Path(truth), column, names, count, ignored, unless_fitting)
    output.take_labels(dataset.labels[-output.head.width :])
    if rule := classes.rule():
        tell(f"{setup.path.name}: {rule}")
    return dataset
