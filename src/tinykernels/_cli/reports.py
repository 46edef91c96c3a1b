"""What `eval` and `compare` do before and after their work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from .._data.errors import about
from .._tools.evaluate.functions import Session
from .._tools.report import Report
from .console import complain, print_json, progress, show_notes
from .options import check_plot_path

Shown = TypeVar("Shown", bound=Report)


def open_session(
    threads: int | None, scheduler: str | None, plot: Path | None, sources: Sequence[Path | None]
) -> Session:
    if plot:
        check_plot_path(plot, [source for source in sources if source])
    return Session(threads, scheduler, [plot] if plot else [], partial(progress, "running"))


def show_report(
    report: Shown, show: Callable[[Shown], None], plot: Path | None, as_json: bool
) -> int:
    """Returns the exit status."""
    show_notes(report._notebook.summary(), as_json)
    for path, error in report.errors:
        complain(f"{path}: {error}")
    if plot:
        with about(plot):
            report.plot(plot)
    if as_json:
        print_json(report.as_json())
    else:
        show(report)
    return 1 if report.errors else 0
