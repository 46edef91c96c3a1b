"""Brings the values of tables and arrays into the units that a model was trained on."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._engine.graph import FLOAT64, Array, Shape
from .notes import tell
from .spelling import named

Numbers = tuple[float, ...]


class Normalization(NamedTuple):
    """real = (x - mean) / deviation. Each has one number, or one for each column."""

    mean: Numbers
    deviation: Numbers

    @classmethod
    def of(cls, given: str | Sequence[Any]) -> Normalization:
        """Takes a text such as "0/4000", or a pair of numbers or of arrays."""
        parts = two_lists(given, "/") if isinstance(given, str) else _as_lists(given)
        if parts is None or min(parts[1]) <= 0:
            raise ValueError(
                "expected MEAN/DEVIATION, such as 0/4000 or 0,0,1/2,2,4, with decimal points and "
                f"deviations above 0, found {str(given)[:80]!r}"
            )
        if len({len(part) for part in parts} - {1}) > 1:
            raise ValueError(f"it has {len(parts[0])} means, but {len(parts[1])} deviations")
        return cls(*parts)

    def applied(self, blocks: Iterable[Array], shapes: Sequence[Shape]) -> Iterator[Array]:
        """Returns the blocks as real values. `shapes` are the ways to see a row of them."""
        mean, deviation = (np.array(part)[:, None] for part in self)
        count = max(len(mean), len(deviation))
        run = _run_of_one_column(count, shapes)
        order = ", by channels that come first" if run > 1 else ""
        tell(f"normalized as (x - {_listed(self.mean)}) / {_listed(self.deviation)}{order}")

        def normalized(block: Array) -> Array:
            with np.errstate(over="ignore"):
                real = (block.astype(FLOAT64).reshape(-1, count, run) - mean) / deviation
            return np.asarray(real.reshape(block.shape))

        return map(normalized, blocks)


def _listed(numbers: Numbers) -> str:
    return ",".join(f"{number:g}" for number in numbers[:4]) + (",..." if numbers[4:] else "")


def _run_of_one_column(count: int, shapes: Sequence[Shape]) -> int:
    """Returns how many values in a row share a mean: 1, unless the channels come first."""
    if count == 1 or any(count in (*shape[-1:], math.prod(shape)) for shape in shapes):
        return 1
    for shape in shapes:
        if shape.count(count) == 1:
            return math.prod(shape[shape.index(count) + 1 :])
    raise ValueError(
        f"{named('normalize')} has {count} numbers, but a sample has the shape {list(shapes[0])}"
    )


def two_lists(text: str, separator: str) -> tuple[Numbers, Numbers] | None:
    """Reads finite numbers on both sides of a separator, also as Python prints a mean and a std."""
    plain = re.sub(r"[,;:/\s]*(std|deviation)=", "/", text.replace("mean=", ""))
    plain = re.sub(r"[\s()\[\]]", "", re.sub(r"(?<=[\d.])\s+(?=[-+.\d])", ",", plain))
    return _as_lists([part.split(",") for part in plain.split(separator)])


def _as_lists(parts: Sequence[Any]) -> tuple[Numbers, Numbers] | None:
    try:
        first, second = (np.array(part, FLOAT64).ravel() for part in parts)
    except (TypeError, ValueError):
        return None
    if not all(part.size and np.isfinite(part).all() for part in (first, second)):
        return None
    return tuple(first.tolist()), tuple(second.tolist())
