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
from ..._data.samples import Channels
from ..._engine.graph import UINT8, Array
from ..._stages.audio.frontend import Frontend
from .figures import drawing
from .lettering import legible
from .overview import Overview

MOST_CHARTS = 24

_MOST_CHANNELS = 12
_MOST_LINES = 8
_MOST_BARS = 5
_CHARTS_PER_COLUMN = 6
_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "fontsize": "small"}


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
    cells: Array | None = None  # and for a grid, its class in each cell, or -1
    channels: Channels | None = None  # of a log
    highs: Overview = field(default_factory=Overview)  # of its rows
    lows: Overview = field(default_factory=Overview)  # negated, since an overview keeps maxima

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

    def watch_log(self, channels: Channels, rows: Array) -> None:
        if len(channels.names) <= _MOST_CHANNELS and self.channels in (None, channels):
            self.channels = channels
            self.highs.add(rows)
            self.lows.add(-rows.astype(float))

    def draw(self, upper: Any, lower: Any) -> None:
        upper.set_title(legible(self.title), loc="left", fontweight="bold")
        if self.picture is not None and self.answer is not None:
            self._draw_picture(upper, self.picture)
            self._draw_answer(lower, self.answer)
        elif self.channels is not None:
            self._draw_log(upper, lower, self.channels)
        else:
            self._draw_features(upper, lower)

    def _name(self, number: int) -> str:
        # matplotlib hides a label that starts with an underscore.
        return f" {legible(self.labels[number], f'class {number}') if self.labels else number}"

    def _draw_picture(self, axes: Any, picture: Array) -> None:
        axes.imshow(picture, "gray", vmin=0, vmax=255, extent=(0, *picture.shape[1::-1], 0))
        axes.set_axis_off()
        if self.cells is None:
            return
        from matplotlib.colors import to_rgba

        classes, shades = (
            np.unique(self.cells[self.cells >= 0]).tolist(),
            np.zeros((*self.cells.shape, 4)),
        )
        for order, number in enumerate(classes):
            shades[self.cells == number] = colour = to_rgba(f"C{order + 1}", 0.6)
            if order < _MOST_LINES:
                axes.fill([], [], color=colour, label=self._name(number))
        axes.imshow(shades, extent=(0, *picture.shape[1::-1], 0), interpolation="nearest")
        if classes:
            axes.legend(**_BESIDE)

    def _draw_log(self, upper: Any, lower: Any, channels: Channels) -> None:
        """Each score stands at the last row of its step."""
        lower.sharex(upper)
        span = self.highs.span
        rows = np.arange(len(self.highs.points)) * span + (span - 1) / 2
        for k, name in enumerate(channels.names):
            band = -self.lows.points[:, k], self.highs.points[:, k]
            style = {"color": f"C{k}", "linewidth": 0.9, "alpha": 0.9 if span == 1 else 0.55}
            upper.fill_between(rows, *band, label=f" {legible(name, f'column {k}')}", **style)
        upper.set_ylabel("input")
        upper.tick_params(labelbottom=False)
        upper.grid(alpha=0.25)
        upper.legend(**_BESIDE)
        lower.set_xlabel("row")
        self._draw_scores(lower, channels.length - 1, channels.hop)
        lower.set_xlim(-0.5, self.highs.rows - 0.5)

    def _draw_features(self, upper: Any, lower: Any) -> None:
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
        names = list(map(self._name, highest))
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
            axes.plot(times[counts], points[counts, k], label=self._name(k), marker=marker, **style)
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
            axes.legend(**_BESIDE)


def _image(axes: Any, overview: Overview, start: float, period: float) -> None:
    if overview.points.size:
        count, height = overview.points.shape
        extent = start, start + count * overview.span * period, -0.5, height - 0.5
        axes.imshow(overview.points.T, "magma", aspect="auto", origin="lower", extent=extent)


def save_plot(path: Path, charts: Sequence[Chart]) -> None:
    columns = math.ceil(len(charts) / _CHARTS_PER_COLUMN)
    rows = math.ceil(len(charts) / columns)
    size = (10 if columns == 1 else 7 * columns), (5 if rows == 1 else 3.2 * rows)
    heights = (2, 1) if any(chart.cells is not None for chart in charts) else (1, 1)
    with drawing(path, size) as figure:
        grid = figure.add_gridspec(2 * rows, columns, height_ratios=heights * rows)
        for index, chart in enumerate(charts):
            column, row = divmod(index, rows)
            upper = figure.add_subplot(grid[2 * row, column])
            chart.draw(upper, figure.add_subplot(grid[2 * row + 1, column]))
