"""tinykernels run"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import run as tools
from . import options
from .console import report, status_of
from .options import PATH


@click.command()
@options.model_argument
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@options.json_option
@click.option("-o", "--output", type=PATH, help="Save the outputs: .npy, .npz, .csv, or a folder.")
@click.option("--plot", type=PATH, help="Draw features and scores over time: .png, or a folder.")
@click.option("--tensors", type=PATH, help="Save every tensor of every step: .npz, or .h for C.")
@options.labels_option
@options.answer_options
@options.threads_option
@options.input_options
@options.signature_option
@options.arithmetic_options
@options.target_options
def run(model: Path, inputs: tuple[Path, ...], as_json: bool, **given: Any) -> int:
    """Run a model on files, each from fresh state.

    MODEL is a .tflite file, or a microWakeWord manifest (.json), for which detections are
    reported. An INPUT is audio, an image, a table, an .npy, .npz or raw file, or a folder.

    Exits with 1 if some file could not be run.
    """
    return status_of(
        report(lambda: tools.run(model, *inputs, keep_outputs=as_json, **given), as_json)
    )
