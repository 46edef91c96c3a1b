"""tinykernels adapt"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import adapt as tools
from . import options
from .console import report, status_of, terminal
from .options import PATH


@click.command()
@options.model_argument
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option(
    "-o", "--output", required=True, type=PATH, metavar="OUT.tflite", help="The new model."
)
@options.board_option("The build of TFLM", "generic, with cures for every other but esphome")
@click.option(
    "--arena",
    metavar="BYTES|least",
    help="The arena to reach, or the least that 25% more cycles allow.  [default: what costs no "
    "cycles]",
)
@click.option("--approximate", is_flag=True, help="Allow rewrites that change values.")
@options.json_option
@options.input_options
def adapt(model: Path, inputs: tuple[Path, ...], as_json: bool, **given: Any) -> int:
    """Rewrite a model so that it runs on a board and fits there, without retraining.

    Both models are run on seeded inputs and on each INPUT, to prove that their outputs are equal.

    Exits with 1, and writes nothing, if it cannot be done.
    """
    try:
        return status_of(report(lambda: tools.adapt(model, *inputs, **given), as_json))
    except tools.CannotAdapt as failure:
        for line in *str(failure).splitlines(), "nothing was written":
            terminal(aside=True).say(line, "red")
        return 1
