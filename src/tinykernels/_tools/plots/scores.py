"""The plots of `eval` for regression and for anomalies."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..._engine.graph import Array
from .figures import drawing
from .lettering import legible

_MOST_PANELS, _PANELS_PER_ROW = 6, 3
_MOST_DOTS = 20_000
_BINS = 60


def save_scatter(path: Path, title: str, true: Array, predicted: Array) -> None:
    """Gives each of the output's values a panel, or all of them one if they are many."""
    if is_joined := true.shape[1] > _MOST_PANELS:
        true, predicted = true.reshape(-1, 1), predicted.reshape(-1, 1)
    count = true.shape[1]
    rows, columns = math.ceil(count / _PANELS_PER_ROW), min(count, _PANELS_PER_ROW)
    with drawing(path, (max(4.4 * columns, 7.5), max(4.2 * rows, 6))) as figure:
        figure.suptitle(legible(title), fontweight="bold", wrap=True)
        for value, (x, y) in enumerate(zip(true.T, predicted.T, strict=True)):
            axes = figure.add_subplot(rows, columns, value + 1)
            # Of very many answers an even sample is drawn, and always the worst.
            order = np.argsort(-np.abs(y - x))
            shown = np.union1d(order[:100], order[:: len(order) // _MOST_DOTS + 1])
            axes.scatter(x[shown], y[shown], 12, alpha=0.45, linewidths=0)
            ends = min(x.min(), y.min()), max(x.max(), y.max())
            axes.plot(ends, ends, color="grey", linewidth=1, linestyle="--", label="no error")
            name = "all values" if is_joined else f"value {value}" * (count > 1)
            axes.set(xlabel="true", ylabel="answer", title=name)
            axes.grid(alpha=0.25)
            axes.legend(loc="upper left")


def save_roc(
    path: Path, title: str, scores: Sequence[Array], threshold: float, rates: Sequence[Array]
) -> None:
    """Takes the scores and the curve's rates, each for the normal samples and for the anomalies."""
    low, high = min(map(np.min, scores)), max(map(np.max, scores))
    is_wide = 0 < 20 * low < high
    edges = np.geomspace(low, high, _BINS) if is_wide else np.linspace(low, high, _BINS)
    with drawing(path, (11, 4.8)) as figure:
        figure.suptitle(legible(title), fontweight="bold")
        spread, curve = figure.subplots(1, 2, width_ratios=(3, 2))
        for kind, name in zip(scores, ("normal", "anomaly"), strict=True):
            spread.hist(kind, edges if low < high else 1, alpha=0.6, label=name)
        spread.axvline(
            threshold, color="crimson", linestyle="--", label=f"threshold {threshold:.4g}"
        )
        spread.set(xlabel="mean squared reconstruction error", ylabel="count")
        spread.set_xscale("log" if is_wide else "linear")
        spread.xaxis.set_major_formatter("{x:g}")
        spread.xaxis.set_minor_formatter("")
        spread.legend()
        curve.plot((0, 1), (0, 1), color="grey", linewidth=1, linestyle="--")
        curve.plot(*rates, linewidth=2)
        point = [(kind > threshold).mean() for kind in scores]
        label = f"{point[1]:.1%} found at {point[0]:.1%}"
        curve.plot(*point, "o", markersize=11, fillstyle="none", color="crimson", label=label)
        curve.set(xlabel="false positive rate", ylabel="true positive rate")
        curve.grid(alpha=0.25)
        curve.legend(loc="lower right")
