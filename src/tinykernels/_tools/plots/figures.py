"""The plots of `eval` and `compare`."""

from __future__ import annotations

import contextlib
import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..._data.extras import require
from ..._data.folders import check_beside_inputs
from ..._data.outputs import SOFTWARE, check_targets, replacing
from ..._data.spelling import named
from ..._engine.graph import Array
from .lettering import legible

_MOST_NUMBERED, _MOST_NAMED = 24, 60
_LONGEST_NAME = 24
_MOST_DRAWN = 1024  # rows of a matrix, each of which then has a pixel


def require_matplotlib() -> Any:
    return require("matplotlib", "plot", named("plot"))


def checked_plot(plot: str | os.PathLike[str] | None, sources: Sequence[Path]) -> Path | None:
    """Checks before any work that a plot can be drawn, and would replace none of the sources."""
    if plot is None:
        return None
    if (path := Path(plot)).suffix.lower() != ".png":
        raise ValueError(f"{named('plot')}: expected a .png file, found {path}")
    check_targets([path], sources)
    check_beside_inputs([path], sources)
    require_matplotlib()
    return path


@contextlib.contextmanager
def drawing(path: Path, size: tuple[float, float]) -> Iterator[Any]:
    """Yields a figure that is saved as a PNG in the end. Names in it stay plain text."""
    matplotlib = require_matplotlib()
    from matplotlib.figure import Figure

    # It would report each font that has no bold form for a title.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about a layout that is too tight, or an empty axis
        figure = Figure(size, dpi=110, layout="constrained")
        yield figure
        with replacing(path) as file:
            figure.savefig(file, format="png", metadata={"Software": SOFTWARE})


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."


def save_confusion(
    path: Path, title: str, labels: Sequence[str], confusion: Array, support: Array
) -> None:
    """Files that could not be run get a column of their own."""
    failed = support - confusion.sum(axis=1)
    cells = np.column_stack((confusion, failed)) if failed.any() else confusion
    shares = _shares(cells, support)
    side = min(3.5 + 0.38 * len(labels), 12)
    with drawing(path, (side + 1.5, side)) as figure:
        names = [legible(_short(label), f"class {k}") for k, label in enumerate(labels)]
        axes = figure.subplots()
        extent = -0.5, cells.shape[1] - 0.5, len(cells) - 0.5, -0.5
        image = axes.imshow(shares, "Blues", vmin=0, vmax=100, extent=extent)
        figure.colorbar(image, label="% of the true class", shrink=0.8)
        axes.set(xlabel="predicted", ylabel="true")
        figure.suptitle(legible(title), fontweight="bold")
        if len(names) <= _MOST_NAMED:
            columns = [*names, "(error)"][: cells.shape[1]]
            slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            axes.set_xticks(range(len(columns)), columns, **slant)
            axes.set_yticks(range(len(names)), names)
        if len(names) <= _MOST_NUMBERED:
            for row, column in zip(*np.nonzero(cells), strict=True):
                colour = "white" if shares[row, column] > 55 else "black"
                style = {"ha": "center", "va": "center", "fontsize": "small", "color": colour}
                axes.text(column, row, cells[row, column], **style)


def _shares(cells: Array, support: Array) -> Array:
    """Returns the shares in percent. Where classes must share a pixel, it shows the largest."""
    group, files = -(-len(cells) // _MOST_DRAWN), np.maximum(support, 1)[:, None]
    rows = [
        (100 * cells[start : start + group] / files[start : start + group]).max(axis=0)
        for start in range(0, len(cells), group)
    ]
    return np.maximum.reduceat(rows, range(0, cells.shape[1], group), axis=1)


def save_curve(
    path: Path, title: str, rates: Sequence[float], recall: Sequence[float], chosen: int
) -> None:
    # A cutoff so low that the detector stays deaf has few false accepts, and is drawn faintly.
    start = max(range(len(rates)), key=lambda level: (rates[level], -level))
    with drawing(path, (7.5, 4.8)) as figure:
        axes = figure.subplots()
        axes.plot(rates[: start + 1], recall[: start + 1], ".", color="lightgrey", clip_on=False)
        axes.plot(rates[start:], recall[start:], color="grey", linewidth=1, clip_on=False)
        cutoffs = np.arange(start, len(rates)) / (len(rates) - 1)
        style = {"vmin": 0, "vmax": 1, "zorder": 3, "clip_on": False}
        dots = axes.scatter(rates[start:], recall[start:], 16, cutoffs, **style)
        figure.colorbar(dots, label="cutoff")
        point = f"{recall[chosen]:.1%} at {rates[chosen]:.3g} per hour"
        label = f"cutoff {chosen / (len(rates) - 1):.2f}: {point}"
        ring = {"markersize": 11, "fillstyle": "none", "color": "crimson", "clip_on": False}
        axes.plot(rates[chosen], recall[chosen], "o", label=label, **ring)
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="false accepts per hour", xlim=(0, 1.5 * max(1, *rates)))
        axes.set(ylabel="recall", ylim=(0, 1.02))
        figure.suptitle(legible(title), fontweight="bold")
        axes.grid(alpha=0.25)
        axes.legend(loc="lower right")


def save_layers(
    path: Path, title: str, names: Sequence[str], decibels: Array, saturated: Array
) -> None:
    """Plots the layers in the order of the nodes, where a fall shows the one that
    lost the signal.
    """
    finite = decibels[np.isfinite(decibels)]
    low, high = min(finite.min(initial=0), 0), max(finite.max(initial=0), 10) * 1.08
    heights, places = np.nan_to_num(decibels, nan=0, posinf=high, neginf=low), range(len(names))
    with drawing(path, (min(max(0.24 * len(names) + 2, 8), 24), 6)) as figure:
        upper, lower = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        colours = np.where(np.isposinf(decibels), "lightgrey", "tab:blue").astype(object)
        if len(finite):
            colours[decibels == finite.min()] = "crimson"
        upper.bar(places, heights, color=colours)
        for place in np.flatnonzero(np.isposinf(decibels)):
            upper.text(
                place, high / 2, "exact", rotation=90, ha="center", va="center", size="small"
            )
        upper.set(ylabel="signal to noise (dB)", ylim=(low, high))
        lower.bar(places, 100 * saturated, color="tab:orange")
        lower.set(ylabel="saturated (%)", ylim=(0, max(110 * saturated.max(initial=0), 0.1)))
        every = len(names) // 100 + 1
        slant = {"rotation": 60, "ha": "right", "rotation_mode": "anchor", "fontsize": "small"}
        lower.set_xticks(
            places[::every], [legible(_short(name)) for name in names[::every]], **slant
        )
        figure.suptitle(legible(title), fontweight="bold")
        for axes in upper, lower:
            axes.grid(axis="y", alpha=0.25)
            axes.set_axisbelow(True)
