"""tinykernels bench"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import bench as tools
from . import options
from .console import report, status_of
from .options import PATH


@click.command()
@options.model_argument
@click.argument("source", metavar="[INPUT]", required=False, type=PATH)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 300),
    default=1.0,
    metavar="S",
    help="How long to time each runtime.  [default: 1]",
)
@options.signature_option
@options.target_options
@options.json_option
@options.input_options
def bench(model: Path, source: Path | None, as_json: bool, **given: Any) -> int:
    """Time each node, and race TFLM and LiteRT where they are installed.

    INPUT is as for run, and its first steps are timed. Without one, the inputs are seeded.
    """
    return status_of(report(lambda: tools.bench(model, source, **given), as_json))
