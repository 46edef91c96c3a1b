"""The result of `run`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._data.notes import notes_as_json
from ..._data.outputs import Scratch, Spool
from ..._engine.graph import FLOAT64, Array
from ..answers.grid import Cell, CellGrid
from ..result import Port, ResultOnFiles, plain
from ..runner import Outcome
from .batch import Batch, FileRecord
from .table import ResultTable

if TYPE_CHECKING:
    from ..page import Page


class Top(NamedTuple):
    """Names a classifier's likeliest class, and says when its score was highest."""

    index: int  # type: ignore[assignment]
    label: str | None
    peak: float
    step: int
    time: float | None


class WakeWord(NamedTuple):
    """Says when a wake word was detected, and with what mean probability."""

    step: int
    time: float | None
    probability: float


@dataclass(kw_only=True, slots=True)
class FileResult:
    """Holds what a model made of one file. After an `error`, the later fields say nothing.

    The arrays wait in a temporary file, and are read each time that they are asked for.
    """

    path: str
    error: str | None
    notes: list[str] = field(repr=False)
    warnings: list[str] = field(repr=False)
    steps: int = 0
    seconds: float | None = None  # of a recording
    top: Top | None = None
    detections: list[WakeWord] | None = None  # only with a manifest
    _outputs: list[Spool] | None = field(default=None, repr=False)
    _peaks: Spool | None = field(default=None, repr=False)
    _grid: CellGrid | None = field(default=None, repr=False)

    @property
    def outputs(self) -> tuple[Array, ...]:
        """Gives the stored values [steps, *shape] of each of the model's outputs."""
        return tuple(spool.whole() for spool in self._kept())

    @property
    def peaks(self) -> Array | None:
        """Gives the answer's highest real values, by class. It is None if no step counts."""
        self._kept()
        return None if self._peaks is None else self._peaks.whole()

    @property
    def cells(self) -> list[Cell] | None:
        """Gives the cells that are not background, if the answer is a grid over an image."""
        outputs, grid = self._kept(), self._grid
        return None if grid is None else grid.cells(outputs[grid.output.position].whole())

    def _kept(self) -> list[Spool]:
        if self._outputs is None:
            raise ValueError(f"{self.path}: {self.error or 'its outputs were not kept'}")
        return self._outputs

    def as_json(self) -> dict[str, Any]:
        entry = {key: getattr(self, key) for key in ("path", "error", "notes", "warnings")}
        if self.error is not None:
            return entry
        entry |= plain({"steps": self.steps, "seconds": self.seconds, "top": self.top})
        entry["peaks"] = None if (peaks := self.peaks) is None else _listed(peaks)
        if self.detections is not None:
            entry["detections"] = plain(self.detections)
        if self._grid:
            entry["cells"] = plain(self.cells)
        flat = (array.reshape(len(array), -1 if array.size else 0) for array in self.outputs)
        return entry | {"outputs": list(map(_listed, flat))}


def _listed(array: Array) -> Any:
    return array.tolist() if np.isfinite(array).all() else plain(array.tolist())


def file_result(outcome: Outcome[FileRecord], batch: Batch, scratch: Scratch | None) -> FileResult:
    """Sums a record up. Its arrays go to `scratch`, or are dropped if there is none."""
    said = notes_as_json(outcome.notes)
    result = FileResult(
        path=outcome.file.location,
        error=outcome.error,
        notes=said["notes"],
        warnings=said["warnings"],
        _grid=batch.grid,
    )
    if (record := outcome.value) is None:
        return result
    scores, result.seconds, result.steps = record.scores, record.seconds, record.scores.steps
    if scores.ready_steps and batch.output.is_classifier:
        index = scores.ranking()[0]
        label, step = batch.labels[index] if batch.labels else None, scores.peak_steps.item(index)
        result.top = Top(index, label, scores.peaks.item(index), step, record.time_of(step))
    if batch.setup.manifest:
        result.detections = [WakeWord(k, record.time_of(k), mean) for k, mean in record.detections]
    if scratch is not None:
        result._outputs = [spool.moved_to(scratch) for spool in record.outputs.values()]
        if scores.ready_steps:
            (peaks := Spool((), FLOAT64)).append(scores.peaks)
            result._peaks = peaks.moved_to(scratch)
    return result


@dataclass(kw_only=True)
class Run(ResultOnFiles):
    """Holds a `FileResult` for each input, and can be indexed or iterated like a list of them."""

    frontend: dict[str, Any] | None = field(repr=False)
    labels: list[str] | None = field(repr=False)
    outputs: list[Port] = field(repr=False)
    head: int  # the position of the output that is the answer
    files: list[FileResult] = field(default_factory=list, repr=False)
    _table: ResultTable = field(repr=False)
    _again: Callable[..., Run] = field(repr=False)

    def __iter__(self) -> Iterator[FileResult]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> FileResult:
        return self.files[index]

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Runs the inputs again, and draws their features and scores to a PNG or a folder."""
        self._again(plot=path, keep_outputs=False)

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"files": [file.as_json() for file in self.files]}

    def _facts(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("frontend", "labels", "outputs", "head")}

    def _show(self, page: Page) -> None:
        self._table.show(page)
