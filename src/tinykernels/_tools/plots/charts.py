"""Features and scores over time, as a PNG."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..._data.audio.feed import Feed
from ..._data.labels.reader import is_background
from ..._data.text import printable
from ..._engine.graph import FLOAT32, UINT8, Array
from ..._stages.audio.frontend import Frontend
from .figures import drawing

MOST_CHARTS = 24

_MOST_POINTS = 1024
_MOST_VALUES = 1024  # in a row
_MOST_LINES = 8
_MOST_BARS = 5
_CHARTS_PER_COLUMN = 6


class Overview:
    """Rows over time in bounded memory: each point is the maximum of `span` rows."""

    def __init__(self) -> None:
        self.points = np.zeros((0, 0), FLOAT32)
        self.span, self.rows = 1, 0

    def add(self, rows: Array) -> None:
        if not rows.size:
            return
        with np.errstate(over="ignore"):
            rows = rows.reshape(len(rows), -1)[:, :_MOST_VALUES].astype(FLOAT32)
        points = self.points.reshape(-1, rows.shape[1])
        if room := -self.rows % self.span:  # in the last point
            points[-1] = np.fmax(points[-1], np.fmax.reduce(rows[:room]))
        points = np.concatenate((points, _maxima(rows[room:], self.span)))
        while len(points) > _MOST_POINTS:
            points, self.span = _maxima(points, 2), self.span * 2
        self.points, self.rows = points, self.rows + len(rows)


def _maxima(rows: Array, span: int) -> Array:
    return np.fmax.reduceat(rows, np.arange(0, len(rows), span)) if len(rows) else rows


@dataclass
class Chart:
    """What is drawn for one file."""

    title: str
    feed: Feed | None  # None once it is clear that the steps have no times
    labels: Sequence[str] | None
    is_probability: bool
    cutoff: float | None = None
    detections: Sequence[int] = ()
    features: Overview = field(default_factory=Overview)
    scores: Overview = field(default_factory=Overview)
    picture: Array | None = None
    answer: Array | None = None  # the last step's values

    def __post_init__(self) -> None:
        self._frontend = None
        if self.feed is not None and self.feed.settings is None:
            rate = self.feed.sample_rate
            band = {} if rate >= 16000 else {"upper_band_limit": 0.45 * rate}
            self._frontend = Frontend(rate, **band)  # type: ignore[arg-type]

    def watch(self, rows: Array) -> None:
        """Takes features, or samples, which are shown through the default front end."""
        self.features.add(rows if self._frontend is None else self._frontend(rows))

    def watch_image(self, pixels: Array) -> None:
        self.picture = pixels.astype(UINT8)

    def draw(self, upper: Any, lower: Any) -> None:
        upper.set_title(printable(self.title), loc="left", fontweight="bold")
        if self.picture is not None and self.answer is not None:
            upper.imshow(self.picture, "gray", vmin=0, vmax=255)
            upper.set_axis_off()
            self._draw_answer(lower, self.answer)
            return
        lower.sharex(upper)
        first, period = (self.feed.time_of(0), self.feed.period) if self.feed else (0.0, 1.0)
        start, end = -0.5, self.scores.rows - 0.5
        if self.feed is not None:
            frontend, feed = self._frontend, self.feed
            window = frontend.window_samples if frontend else feed.row_samples
            step = frontend.step_samples if frontend else feed.row_step
            start = (window - step) / feed.sample_rate
            _image(upper, self.features, start, step / feed.sample_rate)
            start, end = 0, start + self.features.rows * step / feed.sample_rate
        else:
            _image(upper, self.features, start, 1)
        upper.set_ylabel("mel channel" if self.feed else "input")
        upper.tick_params(labelbottom=False)
        lower.set_xlabel("seconds" if self.feed else "step")
        self._draw_scores(lower, first, period)
        lower.set_xlim(start, max(end, first + (self.scores.rows - 1) * period) + period / 2)

    def _draw_answer(self, axes: Any, values: Array) -> None:
        highest = np.argsort(-values, kind="stable")[:_MOST_BARS][::-1].tolist()
        names = [printable(self.labels[k] if self.labels else k) for k in highest]
        axes.barh(
            range(len(names)), np.nan_to_num(values[highest], posinf=0, neginf=0), tick_label=names
        )
        axes.set_xlabel("probability" if self.is_probability else "output")
        if self.is_probability:
            axes.set_xlim(0, 1)

    def _draw_scores(self, axes: Any, first: float, period: float) -> None:
        points, span = self.scores.points, self.scores.span
        if not points.size:
            return
        if points.shape[1] > _MOST_LINES and not (self.labels or self.is_probability):
            _image(axes, self.scores, first - period / 2, period)
            axes.set_ylabel("output")
            return
        times = first + (np.arange(len(points)) * span + (span - 1) / 2) * period
        peaks = np.nan_to_num(np.fmax.reduce(points), nan=-np.inf)
        for k in sorted(np.argsort(-peaks, kind="stable")[:_MOST_LINES].tolist()):
            label, counts = self.labels[k] if self.labels else str(k), ~np.isnan(points[:, k])
            style = {"linewidth": 1, "alpha": 0.5} if is_background(label) else {"linewidth": 1.8}
            marker = "o" if counts.sum() < 20 else ""
            # matplotlib hides a label that starts with an underscore.
            name = f" {printable(label)}"
            axes.plot(times[counts], points[counts, k], label=name, marker=marker, **style)
        if self.cutoff is not None:
            axes.axhline(self.cutoff, color="grey", linestyle="--", linewidth=1, label=" cutoff")
        if self.detections:
            found = first + np.array(self.detections) * period
            axes.plot(found, np.full(len(found), 1.06), "v", color="crimson", label=" detection")
        if self.is_probability:
            axes.set_ylim(-0.04, 1.12)
        axes.set_ylabel("probability" if self.is_probability else "output")
        axes.grid(alpha=0.25)
        if self.labels or points.shape[1] > 1:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")


def _image(axes: Any, overview: Overview, start: float, period: float) -> None:
    if overview.points.size:
        count, height = overview.points.shape
        extent = start, start + count * overview.span * period, -0.5, height - 0.5
        axes.imshow(overview.points.T, "magma", aspect="auto", origin="lower", extent=extent)


def save_plot(path: Path, charts: Sequence[Chart]) -> None:
    columns = math.ceil(len(charts) / _CHARTS_PER_COLUMN)
    rows = math.ceil(len(charts) / columns)
    size = (10 if columns == 1 else 7 * columns), (5 if rows == 1 else 3.2 * rows)
    with drawing(path, size) as figure:
        grid = figure.add_gridspec(2 * rows, columns)
        for index, chart in enumerate(charts):
            column, row = divmod(index, rows)
            upper = figure.add_subplot(grid[2 * row, column])
            chart.draw(upper, figure.add_subplot(grid[2 * row + 1, column]))
