"""Compares a float model with its quantized form."""

from __future__ import annotations

import contextlib
from typing import Unpack

from ..._data.labels.names import labels_for
from ..._data.notes import Notebook
from ..._data.options import ToolOptions, check_names
from ..._data.setup import InputSource, ModelSource, PathLike, Setup, paths_among
from ..answers.heads import Task
from ..answers.scores import MainOutput
from ..plots.figures import checked_plot
from ..preparation import prepare_for_figures
from .comparison import Comparison
from .layers import Comparer, tally

__all__ = ["Comparison", "compare"]


def compare(
    float_model: ModelSource,
    quantized: ModelSource,
    *data: InputSource,
    head: str | int | None = None,
    task: Task | None = None,
    plot: PathLike | None = None,
    threads: int | None = None,
    **options: Unpack[ToolOptions],
) -> Comparison:
    """Measures what quantization cost, in answers and layer by layer.

    The data needs no classes. Raw files and integer arrays hold the quantized model's input.
    """
    check_names(compare, options, ToolOptions)
    notebook = Notebook()
    with notebook.collecting():
        real, setup = Setup.load(float_model, options), Setup.load(quantized, options)
        picture = checked_plot(plot, [*real.sources, *setup.sources, *paths_among(data)])
        output = MainOutput(setup.network, head, task)
        output.take_labels(labels_for(setup, None, output.head.width))
        job, files = Comparer(real, setup, output), setup.find(data, real.sources)
        prepare_for_figures(setup, files, picture)
        result = Comparison(
            model=str(setup.path),
            float_model=str(real.path),
            unmatched=job.unmatched,
            _notebook=notebook,
        )
        with contextlib.closing(job.outcomes(files, result, threads)) as outcomes:
            tally(result, job, outcomes)
    if picture:
        result.plot(picture)
    return result
