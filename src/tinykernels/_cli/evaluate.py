"""tinykernels eval"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import click
import numpy as np

from .._tools.answers.heads import Task
from .._tools.evaluate.accuracy import Evaluation, Mistake, Pool
from .._tools.evaluate.cutoffs import WakeWordEvaluation
from .._tools.evaluate.functions import classify, listen
from . import options
from .console import complain, counted, say, show_rows
from .options import PATH
from .reports import open_session, show_report

_MOST_MISTAKES = 10
_MOST_IN_MATRIX = 20
_MOST_CLASSES_LISTED = 50
_SHOWN_LEVELS = 25, 64, 127, 191, 216, 229, 242, 252


def _share(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        number = float(text.rstrip("% ").replace(",", "."))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise click.BadParameter(f"expected a share such as 0.9 or 90%, found {text!r}")
    return round(number / 100, 12) if "%" in text or number > 1 else number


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
@click.option(
    "--min-accuracy", metavar="SHARE", callback=_share, help="Exit with 1 below this: 0.9 or 90%."
)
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
@options.legacy_option
@options.target_options
def evaluate(
    model_path: Path,
    paths: Sequence[Path],
    truth: Path | None,
    truth_column: str | None,
    labels: str | None,
    head: str | None,
    task: Task | None,
    pool: Pool | None,
    min_accuracy: float | None,
    positives: Sequence[Path],
    negatives: Sequence[Path],
    plot: Path | None,
    as_json: bool,
    threads: int | None,
    scheduler: str | None,
    **loading: Any,
) -> int:
    """Measure a model's accuracy on a data set.

    DATA has a folder for each class, in the order of --labels or else by name, or has files that
    --truth lists. For a wake word, give --positives and --negatives instead.

    Exits with 1 if some file could not be run, or the accuracy is below --min-accuracy.
    """
    if paths and (positives or negatives):
        raise click.UsageError(
            "give DATA, or both --positives and --negatives. Each takes one file or folder, "
            f"so repeat the option before {paths[0]}"
        )
    if paths[1:]:
        raise click.UsageError(
            f"DATA is the one folder that holds all classes, found {paths[1]} too"
        )
    session = open_session(
        threads, scheduler, plot, [model_path, truth, *paths, *positives, *negatives]
    )
    if not paths:
        if not (positives and negatives):
            raise click.UsageError("give DATA, or both --positives and --negatives")
        if truth or truth_column or labels or task or pool or min_accuracy is not None:
            raise click.UsageError(
                "--truth, --labels, --task, --pool and --min-accuracy go with DATA"
            )
        curve = listen(session, model_path, positives, negatives, head, loading)
        return show_report(curve, _show_curve, plot, as_json)

    result = classify(
        session, model_path, paths[0], truth, truth_column, labels, head, task, pool, loading
    )
    status = show_report(result, _show_accuracy, plot, as_json)
    if min_accuracy is not None and result.accuracy < min_accuracy:
        right = f"{result.correct:,} of {result.total:,}"
        complain(f"the accuracy of {right} is below {100 * min_accuracy:g}%")
        return 1
    return status


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _show_accuracy(result: Evaluation) -> None:
    labels, precision, recall = result.labels, result.precision, result.recall
    listed = range(len(labels))
    has_matrix = len(labels) <= _MOST_IN_MATRIX
    if len(labels) > _MOST_CLASSES_LISTED:
        say(f"the {_MOST_CLASSES_LISTED} classes with the lowest recall; --json has all")
        by_recall = np.argsort([2 if share is None else share for share in recall], kind="stable")
        listed = by_recall[:_MOST_CLASSES_LISTED].tolist()
    rows = [
        [str(k), labels[k], f"{result.support[k]:,}", _percent(precision[k]), _percent(recall[k])]
        for k in listed
    ]
    show_rows([">", "class", ">answers", ">precision", ">recall"], rows)
    if has_matrix:
        say("confusion: a row for each true class, a column for each answer", "bold", gap=True)
        cells = [[str(k), labels[k], *(str(n or ".") for n in result.confusion[k])] for k in listed]
        headings = [">", "class", *(f">{k}" for k in listed)]
        show_rows(headings, cells, folds=False)
    if result.mistakes:
        _show_mistakes(result.mistakes, labels)
    low, high = result.interval
    line = f"accuracy {result.accuracy:.2%}: {result.correct:,} of {result.total:,} right"
    say(f"{line} (95% interval {low:.1%} to {high:.1%})", "bold", gap=True)
    if result.errors:
        say(f"{counted(len(result.errors), 'file')} could not be run, which counts as wrong", "red")


def _show_mistakes(mistakes: Sequence[Mistake], labels: Sequence[str]) -> None:
    rows = [
        [
            path if step is None else f"{path}, step {step}",
            labels[true],
            f"{true_score:.3f}",
            labels[answer],
            f"{score:.3f}",
        ]
        for path, true, answer, true_score, score, step in mistakes[:_MOST_MISTAKES]
    ]
    say(f"the worst {len(rows)} of {counted(len(mistakes), 'mistake')}", "bold", gap=True)
    show_rows(["file", "true", ">score", "answer", ">score"], rows, folds=False)


def _show_curve(curve: WakeWordEvaluation) -> None:
    levels, rates = sorted({*_SHOWN_LEVELS, curve.chosen}), curve.false_accepts_per_hour
    rows = [
        [
            "*" * (level == curve.chosen),
            f"{curve.cutoff[level]:.2f}",
            _percent(curve.recall[level]),
            f"{curve.false_accepts[level]:,}",
            f"{rates[level]:,.2f}",
        ]
        for level in levels
    ]
    styles = ["bold" * (level == curve.chosen) for level in levels]
    show_rows([">", ">cutoff", ">recall", ">false accepts", ">per hour"], rows, styles)
    say(f"{counted(curve.positives, 'positive')}, {curve.negative_hours:.3g} hours of negatives")
    if curve.errors:
        say(
            f"{counted(len(curve.errors), 'file')} could not be run; a positive counts as missed",
            "red",
        )
