"""Measures a model on a data set: by the figures of a task, or by a wake word's curve."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from typing import Any, Unpack, overload

from ..._data.labels.names import Labels
from ..._data.notes import Notebook, tell
from ..._data.options import ToolOptions, check_names
from ..._data.setup import InputSource, ModelSource, PathLike, Setup, only_paths, paths_among
from ..._data.spelling import named
from ..._data.truth import TruthColumn, TruthSource
from ..answers.heads import Task
from ..answers.scores import MainOutput
from ..plots.figures import checked_plot
from ..preparation import prepare_for_figures
from ..result import ResultOnFiles
from . import cutoffs
from .accuracy import Evaluation
from .anomaly import AnomalyEvaluation
from .cutoffs import LEVELS, Listener, WakeWordEvaluation
from .marking import Pool
from .regression import RegressionEvaluation
from .tasks import as_number, limits_of, marker_for, set_exam, settled_task

__all__ = [
    "AnomalyEvaluation",
    "Evaluation",
    "RegressionEvaluation",
    "WakeWordEvaluation",
    "evaluate",
    "evaluate_wake_word",
]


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


# The data decides the task, and so the result's type. `Any` lets a caller use the one it expects.
@overload
def evaluate(
    model: ModelSource,
    data: InputSource,
    *,
    truth: TruthSource | None = None,
    truth_column: TruthColumn | None = None,
    labels: Labels | None = None,
    head: str | int | None = None,
    task: Task | None = None,
    pool: Pool | None = None,
    reset: bool | None = None,
    anomaly: str | int | Sequence[str | int] | None = None,
    threshold: float | str | None = None,
    min_accuracy: float | str | None = None,
    max_mae: float | str | None = None,
    max_rmse: float | str | None = None,
    min_r2: float | str | None = None,
    min_auc: float | str | None = None,
    plot: PathLike | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ToolOptions],
) -> Evaluation | Any: ...


def evaluate(
    model: ModelSource,
    data: InputSource | None = None,
    *,
    truth: TruthSource | None = None,
    truth_column: TruthColumn | None = None,
    labels: Labels | None = None,
    head: str | int | None = None,
    task: Task | None = None,
    pool: Pool | None = None,
    reset: bool | None = None,
    anomaly: str | int | Sequence[str | int] | None = None,
    threshold: float | str | None = None,
    min_accuracy: float | str | None = None,
    max_mae: float | str | None = None,
    max_rmse: float | str | None = None,
    min_r2: float | str | None = None,
    min_auc: float | str | None = None,
    positives: InputSource | None = None,
    negatives: InputSource | None = None,
    plot: PathLike | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ToolOptions],
) -> ResultOnFiles:
    """Scores a model on `data`, or a wake word on `positives` and `negatives`.

    `data` has a folder for each class, or samples whose answers are in `truth` or `truth_column`.
    The result is an `Evaluation`, a `RegressionEvaluation` or an `AnomalyEvaluation`, by the task.
    It is true if every file could be run, and no figure is past its `min_` or `max_`.
    """
    check_names(evaluate, options, ToolOptions)
    gates = {"min_accuracy": min_accuracy, "max_mae": max_mae, "max_rmse": max_rmse}
    gates |= {"min_r2": min_r2, "min_auc": min_auc}
    of_one_task = {"labels": labels, "anomaly": anomaly, "threshold": threshold, **gates}
    if data is None and positives is not None and negatives is not None:
        others = {"truth": truth, "truth_column": truth_column, "task": task, "pool": pool}
        for name, value in (others | {"reset": reset} | of_one_task).items():
            if value is not None:
                raise ValueError(
                    f"{named(name)} goes with a data set, and not with a wake word's positives"
                )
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

    limits, notebook = limits_of(gates), Notebook()
    with notebook.collecting():
        setup = Setup.load(model, options)
        picture = checked_plot(
            plot, [*setup.sources, *paths_among([data]), *only_paths(truth, labels)]
        )
        output = _settled_output(setup, head, task)
        exam = set_exam(setup, output, data, truth, truth_column, labels, anomaly)._replace(
            pool=pool,
            reset=reset,
            threshold=None if threshold is None else as_number("threshold", threshold),
        )
        marker = marker_for(exam, settled_task(exam, task, of_one_task))
        prepare_for_figures(setup, exam.data.files, picture)
        log = ResultOnFiles(model=str(setup.path), _notebook=notebook)
        result = marker.score(exam.data, log, threads, scheduler)
    result._limits = limits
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


def _settled_output(setup: Setup, head: str | int | None, task: Task | None) -> MainOutput:
    output = MainOutput(setup.network, head, task)
    output.require_settled(setup.path)
    return output
