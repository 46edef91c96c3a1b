"""tinykernels inspect"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import inspect as tools
from . import options
from .console import report, status_of


@click.command()
@options.model_argument
@options.judged_board_option
@options.signature_option
@options.target_options
@options.json_option
@click.option("--layers", is_flag=True, help="List each node's shape, weights, work and cycles.")
@click.option("--steps", is_flag=True, help="List the kernel calls that the model compiles to.")
def inspect(model: Path, as_json: bool, **given: Any) -> int:
    """Show what a model holds, and what firmware needs for it.

    Also works on a model that tinykernels cannot run, and says why not.
    """
    return status_of(report(lambda: tools.inspect(model, **given), as_json))
