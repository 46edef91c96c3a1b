"""tinykernels compare"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import compare as tools
from . import options
from .console import report, status_of
from .options import PATH


@click.command()
@click.argument("float_model", metavar="FLOAT", type=PATH)
@click.argument("quantized", type=PATH)
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option("--plot", type=PATH, help="Draw the noise and saturation of each layer: .png.")
@options.truth_options
@options.answer_options
@options.json_option
@options.threads_option
@options.input_options
@options.signature_option
@options.arithmetic_options
@options.target_options
def compare(
    float_model: Path, quantized: Path, data: tuple[Path, ...], as_json: bool, **given: Any
) -> int:
    """Show what quantization cost, in answers and layer by layer.

    DATA is as INPUT is for run. With a truth, as for eval, both models are scored too; a folder
    for each class is its own --truth. Raw files and integer arrays hold the quantized model's
    input.

    Exits with 1 if some file could not be run.
    """
    return status_of(report(lambda: tools.compare(float_model, quantized, *data, **given), as_json))
