"""tinykernels check"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import check as tools
from . import options
from .console import report, status_of
from .options import PATH


@click.command()
@options.model_argument
@options.judged_board_option
@click.option(
    "--arena",
    metavar="BYTES",
    help="The arena that it must fit in.  [default: a manifest's tensor_arena_size]",
)
@click.option("--flash", metavar="BYTES", help="The flash that the model and its code must fit in.")
@click.option("--mhz", type=float, metavar="N", help="The chip's clock, to turn cycles into time.")
@click.option("--plot", type=PATH, metavar="FILE.png", help="Draw the arena's memory map.")
@options.json_option
def check(model: Path, as_json: bool, **given: Any) -> int:
    """Tell whether TFLM runs a model on a board, and in how much memory and time.

    Exits with 0 if it loads, computes rightly and fits, 1 if not, and 2 if it could not be checked.
    """
    return status_of(report(lambda: tools.check(model, **given), as_json))
