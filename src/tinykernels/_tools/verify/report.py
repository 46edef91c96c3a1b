"""What a comparison found."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._data.folders import some_of
from ..._engine.graph import BOOL, Array, Tensor
from ..trace import TensorPlace

_ENOUGH_VARIETY = 4  # distinct values of an output
_MOST_KEYS = 8


@dataclass
class Difference:
    """The first value of a tensor that differs at a step."""

    step: int
    place: TensorPlace
    index: tuple[int, ...]
    ours: Any
    theirs: Any
    count: int  # of the tensor's values that differ at this step

    @classmethod
    def find(
        cls,
        step: int,
        place: TensorPlace,
        ours: Array,
        theirs: Array,
        undefined: Array | None,
        tolerance: float,
    ) -> Difference | None:
        wrong = differing(ours, theirs, tolerance)
        if undefined is not None:
            wrong = wrong & ~undefined
        if not wrong.any():
            return None
        index = tuple(int(k) for k in np.unravel_index(wrong.argmax(), ours.shape))
        return cls(step, place, index, ours[index], theirs[index], int(wrong.sum()))

    def lines(self, title: str, other: str) -> list[str]:
        return [
            f"{title}: step {self.step}, {self.place}",
            f"  at {list(self.index)}: tinykernels {self.ours!s}, {other} {self.theirs!s} "
            f"({self.count} of {self.place.tensor.size} values differ)",
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "node": self.place.node,
            "op": self.place.op,
            "tensor": self.place.position,
            "name": self.place.tensor.name,
            "index": list(self.index),
            "ours": self.ours.item(),
            "theirs": self.theirs.item(),
            "count": self.count,
        }


def _distances(ours: Array, theirs: Array) -> Array:
    """Returns the distances, which are infinite between a NaN and a number."""
    if ours.dtype.kind in "iu":  # in a way that neither overflows nor rounds 64 bits
        high, low = np.maximum(ours, theirs), np.minimum(ours, theirs)
        return np.asarray(np.subtract(high, low).view(f"u{ours.itemsize}"), np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.abs(ours.astype(np.float64) - theirs)
    return np.where(differing(ours, theirs), np.where(np.isnan(gaps), np.inf, gaps), 0)


def differing(ours: Array, theirs: Array, tolerance: float = 0) -> Array:
    # Without a tolerance, compares bits. The one allowance is a NaN's payload and sign.
    if tolerance:
        return np.asarray(_distances(ours, theirs) > tolerance)
    if ours.dtype.kind != "f":
        return np.asarray(ours != theirs)
    bits = f"u{ours.itemsize}"
    return np.asarray((ours.view(bits) != theirs.view(bits)) & ~(np.isnan(ours) & np.isnan(theirs)))


@dataclass
class Finding:
    """Holds what the comparison of one stream has found."""

    other: str
    compared: list[str]  # the keys
    tolerance: float = 0
    steps: int = 0
    differing_steps: int = 0
    ignored_values: int = 0  # that TFLM leaves undefined
    first: Difference | None = None  # in any tensor
    first_output: Difference | None = None
    largest_difference: float = 0  # in an output
    warnings: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)  # at what may explain a difference

    @property
    def is_equal(self) -> bool:
        return self.first is None

    def measure(self, ours: Array, theirs: Array, undefined: Array | None) -> None:
        if ours.size and ours.tobytes() != theirs.tobytes():
            distances = _distances(ours, theirs)
            largest = distances.max(where=True if undefined is None else ~undefined, initial=0)
            self.largest_difference = max(self.largest_difference, float(largest))

    def lines(self) -> list[str]:
        steps = f"{self.steps:,} step{'' if self.steps == 1 else 's'}"
        if self.first is None:
            what = f"compared {some_of(self.compared, _MOST_KEYS)}"
            if self.ignored_values:
                what += f", {self.ignored_values:,} unwritten values aside"
            if self.tolerance:
                largest = f"the outputs differ by at most {self.largest_difference:.3g}"
                return [f"within {self.tolerance:g} of {self.other} in {steps} ({what}); {largest}"]
            return [f"equal to {self.other} in {steps} ({what})"]
        lines = [f"different from {self.other} in {self.differing_steps:,} of {steps}"]
        lines += self.first.lines("first difference", self.other)
        output = self.first_output
        if output and (output.step, output.place) != (self.first.step, self.first.place):
            lines += output.lines("first in an output", self.other)
        if output:
            lines.append(f"the largest difference in an output is {self.largest_difference:.3g}")
        return lines + self.hints


class Evidence:
    """Judges how much a comparison that found no difference has shown."""

    def __init__(self) -> None:
        self._seen: dict[Tensor, set[int]] = {}
        self._has_hidden_difference = False

    def add(self, tensor: Tensor, ours: Array, theirs: Array, undefined: Array | None) -> None:
        """Takes arrays [steps, *shape]."""
        if undefined is not None:
            self._has_hidden_difference |= bool((differing(ours, theirs) & undefined).any())
            ours = ours[~undefined.reshape(len(ours), -1).all(axis=1)]
        for row in ours:
            seen = self._seen.setdefault(tensor, set())
            if len(seen) >= _ENOUGH_VARIETY:
                break
            seen.add(hash(row.tobytes()))

    def judge(self, report: Finding) -> None:
        """Adds a warning, or raises ValueError if nothing was shown."""
        if not report.is_equal:
            return
        counts = [len(seen) for tensor, seen in self._seen.items() if tensor.dtype != BOOL]
        if not report.steps:
            raise ValueError("there are no steps to compare")
        if not counts and self._has_hidden_difference:
            raise ValueError("at every step, the outputs depend on values TFLM leaves unwritten")
        variety = max(counts or [len(seen) for seen in self._seen.values()], default=1)
        if variety < min(_ENOUGH_VARIETY if counts else 2, report.steps // 2 + 1):
            report.warnings.append(
                f"the outputs hardly vary ({variety} distinct in {report.steps:,} steps), so this "
                "shows little; give inputs that the model responds to"
            )
