"""tinykernels eval"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._tools import evaluate as tools
from . import options
from .console import report, status_of
from .options import PATH


@click.command("eval")
@options.model_argument
@click.argument("paths", metavar="[DATA]", nargs=-1, type=PATH)
@options.truth_options
@options.answer_options
@click.option(
    "--threshold", metavar="SCORE", help="Scores above it are anomalies.  [default: the best]"
)
@click.option("--min-accuracy", metavar="SHARE", help="Exit with 1 below this: 0.9 or 90%.")
@click.option("--max-mae", metavar="NUMBER", help="For regression, exit with 1 above this.")
@click.option("--max-rmse", metavar="NUMBER", help="Likewise.")
@click.option("--min-r2", metavar="NUMBER", help="For regression, exit with 1 below this.")
@click.option("--min-auc", metavar="SHARE", help="For anomalies, exit with 1 below this.")
@click.option(
    "--positives",
    type=PATH,
    multiple=True,
    help="A recording with the wake word, or a folder. May be repeated.",
)
@click.option("--negatives", type=PATH, multiple=True, help="The same without it.")
@click.option("--plot", type=PATH, help="Draw the task's figures: .png.")
@options.json_option
@options.threads_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@options.input_options
@options.signature_option
@options.arithmetic_options
@options.target_options
def evaluate(model: Path, paths: tuple[Path, ...], as_json: bool, **given: Any) -> int:
    """Score a classifier, a regressor or an autoencoder on a data set.

    DATA is a folder for each class, samples whose answers --truth has, an .npz file with both, or
    logs with a --truth-column. For a wake word, give --positives and --negatives instead.

    Exits with 1 if some file could not be run, or a figure is past its --min or --max.
    """
    if not paths and not (given["positives"] and given["negatives"]):
        raise click.UsageError("give DATA, or both --positives and --negatives")
    if paths and (given["positives"] or given["negatives"]):
        raise click.UsageError(
            "give DATA, or both --positives and --negatives. Each takes one file or folder, "
            f"so repeat the option before {paths[0]}"
        )
    if paths[1:] and (given["truth"] or given["truth_column"] is None):
        raise click.UsageError(
            f"DATA is one folder or file, or logs with a --truth-column, found {paths[1]} too"
        )
    given |= {key: list(given[key]) or None for key in ("positives", "negatives")}
    data: Any = list(paths) if paths[1:] else next(iter(paths), None)
    return status_of(report(lambda: tools.evaluate(model, data, **given), as_json))
