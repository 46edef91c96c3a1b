"""tinykernels export"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import export as tools
from . import options
from .console import report, status_of, terminal
from .options import PATH


@click.command()
@options.model_argument
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option(
    "-o",
    "--output",
    required=True,
    type=PATH,
    metavar="FILE.cc",
    help="The source file. Its header is written beside it.",
)
@options.judged_board_option
@options.labels_option
@options.json_option
@options.input_options
@options.legacy_option
def export(model: Path, inputs: tuple[Path, ...], as_json: bool, **given: Any) -> int:
    """Write a model as C++ for TFLM, with its resolver, arena size and a self-test.

    The self-test holds the first steps of each INPUT, which is as for run, or else seeded inputs.

    Exits with 1, and writes nothing, if TFLM cannot run the model on the board.
    """
    try:
        return status_of(report(lambda: tools.export(model, *inputs, **given), as_json))
    except tools.FailsOnBoard as failure:
        verdict = failure.verdict
        verdict._show_summary(terminal(aside=True), f"{Path(verdict.model).name}: ")
        terminal().complain("nothing was written")
        return 1
