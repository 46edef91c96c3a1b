"""tinykernels verify"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import verify as tools
from . import options
from .console import report
from .options import PATH


@click.command()
@options.model_argument
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option(
    "--against",
    metavar="tflm|litert|DUMP",
    default="tflm",
    show_default=True,
    help="A runtime, or a file of tensors from a board.",
)
@click.option(
    "--only",
    metavar="KEY,...",
    help="Compare just these, such as output_1 or tensor_7.  [default: every output is needed]",
)
@click.option(
    "--steps",
    type=click.IntRange(1),
    metavar="N",
    help="How many seeded inputs to use.  [default: 8 to 500, by the model's size]",
)
@click.option("--seed", type=click.IntRange(0), metavar="N", default=0, help="[default: 0]")
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    metavar="T",
    default=0,
    help="Let stored values differ by this much: integers by T steps.  [default: every bit counts]",
)
@options.json_option
@options.input_options
@options.signature_option
@options.arithmetic_options
@options.target_option
def verify(model: Path, inputs: tuple[Path, ...], as_json: bool, **given: Any) -> int:
    """Compare every bit with TFLM, LiteRT or a board.

    INPUT is as for run. Without one, the inputs are seeded, or are those in the dump.

    Exits with 0 if equal, 1 if different, and 2 if it could not compare.
    """
    verification = report(lambda: tools.verify(model, *inputs, **given), as_json)
    return {"equal": 0, "different": 1, "error": 2}[verification.result]
