"""tinykernels compare"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .._data.folders import some_of
from .._data.labels.names import labels_for
from .._data.notes import Note, listening
from .._data.setup import Setup
from .._engine.runtime.stateful import program_of
from .._tools.answers.heads import Task
from .._tools.answers.scores import MainOutput
from .._tools.compare.layers import Comparer, Comparison, summarize
from . import options
from .console import counted, say, shortened, show_rows
from .options import PATH
from .reports import open_session, show_report

_MOST_LAYERS = 40
_NAME_LENGTH = 36


@click.command()
@click.argument("float_path", metavar="FLOAT", type=PATH)
@click.argument("model_path", metavar="QUANTIZED", type=PATH)
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option("--plot", type=PATH, help="Draw the noise and saturation of each layer: .png.")
@options.answer_options
@options.json_option
@options.threads_option
@options.input_options
@options.signature_option
@options.legacy_option
@options.target_options
def compare(
    float_path: Path,
    model_path: Path,
    data: Sequence[Path],
    plot: Path | None,
    head: str | None,
    task: Task | None,
    as_json: bool,
    threads: int | None,
    **loading: Any,
) -> int:
    """Show what quantization cost, in answers and layer by layer.

    DATA is as INPUT is for run, and needs no classes. Raw files and integer arrays hold the
    quantized model's input.

    Exits with 1 if some file could not be run.
    """
    session = open_session(threads, None, plot, [float_path, model_path, *data])
    notes: list[Note] = []
    with listening(notes.append):
        real, quantized = (Setup.load(path, **loading) for path in (float_path, model_path))
        output = MainOutput(program_of(quantized.model).network, head, task)
        output.take_labels(labels_for(quantized, None, output.head.width))
        job = Comparer(real, quantized, output)
        with session.outcomes(job, quantized.find(data)) as outcomes:
            result = summarize(job, real, outcomes)
    result._notebook.general = notes
    return show_report(result, _show, plot, as_json)


def _show(result: Comparison) -> None:
    rows = [
        [
            "" if layer.node is None else str(layer.node),
            layer.op,
            f"{layer.snr_db:.1f}",
            f"{layer.saturated:.2%}",
            shortened(layer.name.partition(";")[0], _NAME_LENGTH),  # the last op that was fused
        ]
        for layer in result.worst_first()[:_MOST_LAYERS]
    ]
    show_rows([">node", "op", ">SNR (dB)", ">saturated", "tensor"], rows)
    if more := len(result.layers) - len(rows):
        say(f"and {counted(more, 'better layer')}; --json has all")
    if result.unmatched:
        say(f"{counted(result.unmatched, 'layer')} could not be matched in the float model")
    if result.differing:
        say(f"they differ on {some_of(result.differing)}", gap=True)
    if result.agreement is not None:
        counts = f"{result.agree:,} of {result.total:,} answers agree"
        say(f"agreement {result.agreement:.2%}: {counts}", "bold", gap=not result.differing)
