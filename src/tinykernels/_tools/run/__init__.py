"""Runs a model on files or arrays, each from fresh state."""

from __future__ import annotations

import contextlib
import functools
from pathlib import Path
from typing import Unpack

from ..._data.folders import check_beside_inputs
from ..._data.labels.names import Labels, labels_for
from ..._data.notes import Notebook, caution
from ..._data.options import ToolOptions, check_names
from ..._data.outputs import Scratch, check_targets
from ..._data.setup import InputSource, ModelSource, PathLike, Setup, only_paths, paths_among
from ..answers.heads import Task
from ..answers.scores import MainOutput
from ..preparation import caution_about_nonsense
from ..result import Port
from ..state import StateRule
from .batch import Batch
from .results import FileResult, Run, file_result
from .saver import Saver
from .table import ResultTable

__all__ = ["FileResult", "Run", "run"]


def run(
    model: ModelSource,
    *inputs: InputSource,
    output: PathLike | None = None,
    plot: PathLike | None = None,
    tensors: PathLike | None = None,
    labels: Labels | None = None,
    head: str | int | None = None,
    task: Task | None = None,
    reset: bool | None = None,
    threads: int | None = None,
    keep_outputs: bool = True,
    **options: Unpack[ToolOptions],
) -> Run:
    """Runs a model on each input from fresh state, and returns its outputs and answers.

    `output`, `plot` and `tensors` name files or folders to write. The outputs wait in a temporary
    file for as long as the result lives, unless `keep_outputs` is false. With `reset`, every step
    starts from fresh state.
    """
    check_names(run, options, ToolOptions)
    notebook = Notebook()
    with notebook.collecting():
        setup = Setup.load(model, options)
        label_files = only_paths(labels)
        if not (files := setup.find(inputs, label_files)):
            raise ValueError("expected at least one input")
        caution_about_nonsense(setup)
        answer = MainOutput(setup.network, head, task)
        if not answer.is_settled:
            caution(f"this shows the first output: {answer.request()}")
        answer.take_labels(names := labels_for(setup, labels, answer.head.width))
        feed = setup.announce(files)

    targets = [None if path is None else Path(path) for path in (output, plot, tensors)]
    saver = Saver(files, setup.graph, answer.head, names, *targets)
    if saver.targets:
        check_targets(saver.targets, [*setup.sources, *label_files, *(f.path for f in files)])
        check_beside_inputs(filter(None, targets), paths_among(inputs))

    batch = Batch(
        setup,
        StateRule(setup.network, reset),
        answer,
        names,
        keep_outputs or bool(output),
        bool(plot),
        bool(tensors),
    )
    result = Run(
        model=str(setup.path),
        frontend=feed.as_json() if feed else None,
        labels=names,
        outputs=list(map(Port.of, setup.graph.outputs)),
        head=answer.position,
        _table=ResultTable(batch),
        _again=functools.partial(
            run, model, *inputs, labels=labels, head=head, task=task, reset=reset, **options
        ),
        _notebook=notebook,
    )
    scratch = Scratch() if keep_outputs else None
    with saver, contextlib.closing(batch.outcomes(files, result, threads)) as outcomes:
        for outcome in outcomes:
            result.files.append(file_result(outcome, batch, scratch))
            if outcome.value is not None:
                saver.add(outcome.value)
                result._table.add(outcome.value)
        saver.finish()
    return result
