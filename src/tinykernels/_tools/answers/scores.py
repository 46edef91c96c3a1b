"""What a model's main output says about a stream, gathered in constant memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

import numpy as np

from ..._data.labels.reader import is_background
from ..._data.notes import tell
from ..._data.spelling import given, named
from ..._engine.graph import BOOL, FLOAT64, UINT8, Array, Network, Tensor
from ..unwritten import call_periods
from .heads import Head, Task, head_named, likely_heads, listed

LIKELY = 0.5


def real_values(stored: Array, tensor: Tensor) -> Array:
    if stored.dtype.kind == "f":
        with np.errstate(invalid="ignore"):  # signalling NaNs
            return stored.astype(FLOAT64)
    values, scale = stored.astype(FLOAT64), tensor.scale
    return (values - tensor.zero_point) * scale if scale and stored.dtype != BOOL else values


class MainOutput:
    """Reads the output that holds the answer. A step counts unless it is skipped or flagged.

    `is_classifier` starts from what the graph or the user says, and `take_labels` may add to that.
    """

    def __init__(self, network: Network, name: str | int | None, task: Task | None) -> None:
        if task not in (None, *get_args(Task)):
            raise ValueError(
                f"{named('task')}: expected classes, regression or anomaly, found {task!r}"
            )
        graph = network.graphs[0]
        self.rivals: list[Head] = likely_heads(graph) if name is None else [head_named(graph, name)]
        self.head = head = self.rivals[0]
        self.position, self.tensor = head.position, head.tensor
        if self.is_settled and sum(port.dtype != BOOL for port in graph.outputs) > 1:
            ending = f", which ends in {head.ending}" if name is None and head.ending else ""
            tell(f"the answer is {head}{ending}")
        self.is_classifier = head.shows_classes if task is None else task == "classes"
        self._may_be_classifier = task is None and head.may_hold_classes
        self.backgrounds = np.zeros(head.width, bool)
        self.take_labels(None)
        self._flags = [
            position
            for position, tensor in enumerate(graph.outputs)
            if tensor.dtype == BOOL and tensor.size == 1 and position != self.position
        ]
        self._period = call_periods(network)[-1]
        self.always_counts = self._period == 1 and not self._flags

    @property
    def is_settled(self) -> bool:
        """Tells whether no other output is as likely to be the answer."""
        return len(self.rivals) == 1

    def request(self) -> str:
        return (
            f"cannot tell whether the answer is {listed(self.rivals)}; name it with {given('head')}"
        )

    def require_settled(self, model: object) -> None:
        if not self.is_settled:
            raise ValueError(f"{model}: {self.request()}")

    def take_labels(self, labels: Sequence[str] | None) -> None:
        """Takes labels that fit the output as a sign of classes, and finds the background."""
        if labels is not None:
            self.is_classifier |= self._may_be_classifier
            self.backgrounds = np.array([is_background(label) for label in labels])
        if self.head.is_image_grid and self.head.width > 1 and not self.backgrounds.any():
            self.backgrounds[0] = True  # as in FOMO and in segmentation

    def counts(self, outputs: Sequence[Array], first_step: int) -> Array:
        steps = len(outputs[0])
        ready: Array = np.arange(first_step + 1, first_step + 1 + steps) % self._period == 0
        for position in self._flags:
            ready &= outputs[position].ravel()
        return ready

    def values(self, outputs: Sequence[Array]) -> Array:
        """Returns real values [steps, size]."""
        stored = outputs[self.position]
        return real_values(stored.reshape(len(stored), self.tensor.size), self.tensor)

    def by_class(self, values: Array) -> Array:
        """Returns [steps, classes] for a classifier: of a grid, each class's highest cell."""
        head = self.head
        if not self.is_classifier:
            return values
        if head.is_index:
            return np.asarray(np.where(np.isnan(values), np.nan, values == np.arange(head.width)))
        if head.cells == 1:
            return values
        return np.asarray(values.reshape(len(values), head.cells, head.width).max(axis=1))

    def ranking(self, peaks: Array, of_many: bool) -> Array:
        """Sorts the classes by their peaks, along the last axis.

        Among many steps or cells, some are sure to be background. So it yields to any likely class.
        """
        is_wanted = (peaks >= LIKELY) & ~self.backgrounds & (of_many or self.head.cells > 1)
        return np.lexsort((-peaks, ~is_wanted))

    def levels(self, values: Array) -> Array:
        """Returns each step's one value, from 0 to 255.

        Firmware takes a uint8 output as it is stored.
        """
        is_stored = self.tensor.dtype == UINT8
        unit, zero = (self.tensor.scale or 1, self.tensor.zero_point) if is_stored else (1 / 256, 0)
        return np.asarray(np.fmin(np.fmax(np.rint(values[:, 0] / unit) + zero, 0), 255), UINT8)


class Scores:
    """Each value's extremes over the steps that count."""

    def __init__(self, output: MainOutput) -> None:
        self._output = output
        self.steps = self.ready_steps = 0
        size = output.head.width if output.is_classifier else output.tensor.size
        self.peaks, self.peak_steps = np.full(size, -np.inf), np.zeros(size, np.int64)
        self.lowest = np.inf
        self.last = np.zeros(0)

    def add(self, outputs: Sequence[Array]) -> Array:
        """Returns the block's values, by class, with NaN where a step does not count."""
        counted = values = self._output.by_class(self._output.values(outputs))
        if not self._output.always_counts:
            ready = self._output.counts(outputs, self.steps)
            values[~ready] = np.nan
            counted = values[ready]
        if counted.size:
            numbers = np.fmax(values, -np.inf)
            peaks = numbers.max(axis=0)
            np.copyto(
                self.peak_steps, self.steps + numbers.argmax(axis=0), where=peaks > self.peaks
            )
            self.peaks = np.maximum(self.peaks, peaks)
            self.lowest = np.fmin.reduce(values, axis=None, initial=self.lowest)
            self.last = counted[-1].copy()
            self.ready_steps += len(counted)
        self.steps += len(values)
        return values

    def ranking(self) -> list[int]:
        """Returns a classifier's classes, the likeliest first."""
        order: list[int] = self._output.ranking(self.peaks, self.ready_steps > 1).tolist()
        return order
