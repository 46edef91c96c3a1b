"""The table that `run` prints."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from ..._data.folders import some_of
from ..._engine.graph import Array
from ..answers.scores import LIKELY
from ..answers.wake_word import USUAL_CUTOFF, USUAL_WINDOW
from ..wording import clock, counted, first_few
from .batch import Batch, FileRecord

if TYPE_CHECKING:
    from ..page import Page

_BAR_WIDTH = 10
_MOST_LISTED = 4
_MOST_CELLS = 6  # of each class
_ASCII_BARS = str.maketrans("─█", "-#")


class ResultTable:
    """Has a row for each file. A probability gets a bar, and a find gets a mark."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._has_scores = batch.output.is_classifier
        self._rows: list[tuple[dict[str, str], bool]] = []

    def add(self, result: FileRecord) -> None:
        scores, is_found = result.scores, False
        length = clock(result.seconds) if result.seconds else counted(scores.steps, "step")
        cells = {"file": result.file.name, ">length": length}
        if not scores.ready_steps:
            cells["note"] = "never ready"
        elif self._has_scores:
            is_found = self._add_scores(cells, result)
            if result.votes.total() > 1:
                cells["answers"] = self._counted(result.votes)
            if result.cells is not None and scores.steps == 1:
                cells["cells (row, column)"] = self._listed(result.cells)
        else:
            cells[">min"], cells[">max"] = f"{scores.lowest:.4g}", f"{scores.peaks.max():.4g}"
            cells[">argmax"] = str(scores.peaks.argmax())
            cells["last output"] = first_few(scores.last)
        self._rows.append((cells, is_found))

    def _counted(self, votes: Counter[int]) -> str:
        labels = self._batch.labels or []
        names = dict(enumerate(labels)) if len(labels) > 1 else {}
        counts = [f"{names.get(k, k)}: {count:,}" for k, count in votes.most_common()]
        return some_of(counts, _MOST_LISTED)

    def _listed(self, classes: Array) -> str:
        labels, parts = self._batch.labels, []
        for number in np.unique(classes[classes >= 0]).tolist():
            places = np.argwhere(classes == number)
            shown = " ".join(f"({row},{column})" for row, column in places[:_MOST_CELLS])
            more = f" and {len(places) - _MOST_CELLS:,} more" if len(places) > _MOST_CELLS else ""
            parts.append(f"{labels[number] if labels else number}: {shown}{more}")
        return "; ".join(parts) or "-"

    def _add_scores(self, cells: dict[str, str], result: FileRecord) -> bool:
        labels, peaks = self._batch.labels, result.scores.peaks
        top, *others = result.scores.ranking()[:_MOST_LISTED]
        names = {k: labels[k] if labels else str(k) for k in (top, *others)}
        if others:
            cells["top"] = names[top]
        cells[">peak"] = f"{peaks[top]:.3f}" if self._batch.is_probability else f"{peaks[top]:.4g}"
        cells[">at"] = _moment(result, int(result.scores.peak_steps[top]))
        if not self._batch.is_probability:
            return False
        backgrounds = self._batch.output.backgrounds
        is_wanted = not (others and backgrounds[top])
        if result.sustained is not None:
            cells[f">mean of {USUAL_WINDOW}"] = f"{result.sustained:.3f}"
            return self._add_bar(cells, result.sustained, result.sustained > USUAL_CUTOFF)
        height = peaks[top] if is_wanted else 0
        is_found = result.detections if self._batch.setup.manifest else height >= LIKELY
        self._add_bar(cells, height, bool(is_found))
        if self._batch.setup.manifest:
            moments = [_moment(result, found.step) for found in result.detections]
            cells["detected at"] = ", ".join(moments) or "-"
        also = [names[k] for k in others if peaks[k] >= LIKELY and not backgrounds[k]]
        if also and result.votes.total() < 2:
            cells["also"] = ", ".join(also)
        return bool(is_found)

    def _add_bar(self, cells: dict[str, str], height: float, is_found: bool) -> bool:
        cells[" "] = ("█" if is_found else "─") * round(min(max(height, 0), 1) * _BAR_WIDTH)
        return is_found

    def show(self, page: Page) -> None:
        if not self._rows:
            return
        fullest = sorted((cells for cells, _ in self._rows), key=len, reverse=True)
        headings = list(dict.fromkeys(heading for cells in fullest for heading in cells))
        rows = [
            ["*" if is_found else "", *(cells.get(h, "") for h in headings)]
            for cells, is_found in self._rows
        ]
        if page.is_ascii and " " in headings:
            bar = 1 + headings.index(" ")
            for row in rows:
                row[bar] = row[bar].translate(_ASCII_BARS)
        styles = ["bold green" if is_found else "" for _, is_found in self._rows]
        page.table([">", *headings], rows, styles)
        if self._batch.is_probability:
            found = sum(is_found for _, is_found in self._rows)
            page.say(f"* {self._meaning_of_mark()}: {found} of {counted(len(self._rows), 'file')}")

    def _meaning_of_mark(self) -> str:
        if manifest := self._batch.setup.manifest:
            return f"{manifest.wake_word} detected"
        if self._batch.is_wake_word:
            return f"a mean of {USUAL_WINDOW} steps above {USUAL_CUTOFF}"
        labels, backgrounds = self._batch.labels, self._batch.output.backgrounds
        numbers = backgrounds.nonzero()[0].tolist() if len(backgrounds) > 1 else []
        ignored = [labels[k] if labels else str(k) for k in numbers]
        but = f" in a class other than {' or '.join(ignored[:_MOST_LISTED])}" if ignored else ""
        return f"a peak of {LIKELY} or more{but}"


def _moment(result: FileRecord, step: int) -> str:
    seconds = result.time_of(step)
    return f"step {step}" if seconds is None else clock(seconds)
