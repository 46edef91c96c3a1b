"""tinykernels eval"""

from __future__ import annotations

from pathlib import Path
from typing import Any, get_args

import click

from .._tools import evaluate as tools
from .._tools.evaluate.accuracy import Pool
from . import options
from .console import report, status_of
from .options import PATH


@click.command("eval")
@options.model_argument
@click.argument("paths", metavar="[DATA]", nargs=-1, type=PATH)
@click.option("--truth", type=PATH, help="A table of file names, with their classes.")
@click.option(
    "--truth-column",
    metavar="NAME",
    help="Its column of classes: a heading, or a number from 0.  [default: inferred]",
)
@options.labels_option
@options.answer_options
@click.option(
    "--pool",
    type=click.Choice(get_args(Pool)),
    help="How the steps of one file give one answer.  [default: peak for audio, else none]",
)
@click.option("--min-accuracy", metavar="SHARE", help="Exit with 1 below this: 0.9 or 90%.")
@click.option(
    "--positives",
    type=PATH,
    multiple=True,
    help="A recording with the wake word, or a folder. May be repeated.",
)
@click.option("--negatives", type=PATH, multiple=True, help="The same without it.")
@click.option("--plot", type=PATH, help="Draw the confusion matrix, or the curve: .png.")
@options.json_option
@options.threads_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@options.input_options
@options.signature_option
@options.arithmetic_options
@options.target_options
def evaluate(model: Path, paths: tuple[Path, ...], as_json: bool, **given: Any) -> int:
    """Measure a model's accuracy on a data set.

    DATA has a folder for each class, in the order of --labels or else by name, or has files that
    --truth lists. For a wake word, give --positives and --negatives instead.

    Exits with 1 if some file could not be run, or the accuracy is below --min-accuracy.
    """
    if not paths and not (given["positives"] and given["negatives"]):
        raise click.UsageError("give DATA, or both --positives and --negatives")
    if paths and (given["positives"] or given["negatives"]):
        raise click.UsageError(
            "give DATA, or both --positives and --negatives. Each takes one file or folder, "
            f"so repeat the option before {paths[0]}"
        )
    if paths[1:]:
        raise click.UsageError(
            f"DATA is the one folder that holds all classes, found {paths[1]} too"
        )
    given |= {key: list(given[key]) or None for key in ("positives", "negatives")}
    return status_of(report(lambda: tools.evaluate(model, *paths, **given), as_json))
