"""Compares a float model with its quantized form."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any, Unpack

from ..._data.labels.names import Labels, labels_for
from ..._data.notes import Notebook, muted, tell
from ..._data.options import ToolOptions, check_names
from ..._data.setup import InputSource, ModelSource, PathLike, Setup, only_paths, paths_among
from ..._data.spelling import given, named
from ..._data.truth import TruthColumn, TruthSource
from ..._data.truth.arrays import holds_truth
from ..answers.heads import Task
from ..answers.scores import MainOutput
from ..evaluate.marking import Exam, Marker, Pool
from ..evaluate.tasks import marker_for, set_exam, settled_task
from ..plots.figures import checked_plot
from ..preparation import prepare_for_figures
from ..result import ResultOnFiles
from ..state import StateRule
from .comparison import Comparison
from .layers import Comparer, tally
from .pairing import Pairing

__all__ = ["Comparison", "compare"]


def compare(
    float_model: ModelSource,
    quantized: ModelSource,
    *data: InputSource,
    truth: TruthSource | None = None,
    truth_column: TruthColumn | None = None,
    labels: Labels | None = None,
    head: str | int | None = None,
    task: Task | None = None,
    pool: Pool | None = None,
    reset: bool | None = None,
    anomaly: str | int | Sequence[str | int] | None = None,
    plot: PathLike | None = None,
    threads: int | None = None,
    **options: Unpack[ToolOptions],
) -> Comparison:
    """Measures what quantization cost, in answers and layer by layer.

    With a truth, as `evaluate` takes one, it also gives the task's figures for both models. Raw
    files and integer arrays hold the quantized model's input.
    """
    check_names(compare, options, ToolOptions)
    notebook = Notebook()
    with notebook.collecting():
        real, setup = Setup.load(float_model, options), Setup.load(quantized, options)
        sources = [*real.sources, *setup.sources, *paths_among(data), *only_paths(truth, labels)]
        picture, output = checked_plot(plot, sources), MainOutput(setup.network, head, task)
        pairing, markers = Pairing(real, setup, output.position), None
        if (
            truth is None
            and truth_column is None
            and not holds_truth(paths_among(data), len(setup.graph.inputs))
        ):
            if pool is not None or anomaly is not None:
                raise ValueError(f"{named('pool')} and {named('anomaly')} go with a truth")
            output.take_labels(labels_for(setup, labels, output.head.width))
            files = setup.find(data, [*real.sources, *only_paths(labels)])
            _explain_uncounted(output, task)
        else:
            output.require_settled(setup.path)
            whole = list(data) if data[1:] or not data else data[0]
            exam = set_exam(setup, output, whole, truth, truth_column, labels, anomaly)
            exam = exam._replace(pool=pool, reset=reset)
            task = settled_task(exam, task, {"labels": labels, "anomaly": anomaly})
            files, markers = exam.data.files, _markers(exam, task, pairing)
        job = Comparer(pairing, output, StateRule(setup.network, reset, markers is not None))
        prepare_for_figures(setup, files, picture)
        result = Comparison(
            model=str(setup.path),
            float_model=str(real.path),
            unmatched=job.unmatched,
            _notebook=notebook,
        )
        with contextlib.closing(job.outcomes(files, result, threads)) as outcomes:
            tally(result, job, outcomes)
        if markers:
            scores = [
                m.score(exam.data, ResultOnFiles(model=str(m.setup.path)), threads) for m in markers
            ]
            result.float_evaluation, result.evaluation = scores
            result.errors = [*dict.fromkeys(result.errors + scores[0].errors + scores[1].errors)]
    if picture:
        result.plot(picture)
    return result


def _markers(exam: Exam, task: Task, pairing: Pairing) -> list[Marker[Any]]:
    """Returns the float model's, and then the quantized model's."""
    ours = marker_for(exam, task)
    with muted():
        output = MainOutput(pairing.real.network, pairing.real_head, task)
        theirs = marker_for(
            exam._replace(setup=pairing.real, output=output, open_stream=pairing.real_stream), task
        )
    return [theirs, ours]


def _explain_uncounted(output: MainOutput, task: Task | None) -> None:
    if not output.is_settled:
        tell(f"no answers are counted: {output.request()}")
    elif task is None and not output.is_classifier:
        advice = f"For a classifier, pass {given('task', 'classes')}"
        tell(f"no answers are counted: {output.head.doubt()}. {advice}")
