"""What the heading of a column says about it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from ..text import folded

_CLASS = re.compile(
    r"((true|actual|target|class|gt) ?)?"
    r"(labels?|class(es)?|category|target|(ground ?)?truth|gt|activity|gesture|(key)?word|command)"
    r"( ?(id|idx|index|name|number|no))?"
)
_RECORDING = re.compile(
    r"(subject|user|participant|person|speaker|volunteer|session|trial|recording|experiment|series|"
    r"device|split|fold)( ?(id|idx|index|name|number|no))?|\w+ id|time ?stamp|unnamed: 0"
)


def _words(heading: str) -> str:
    return folded(re.sub(r"[-_.]", " ", heading))


def names_class(heading: str) -> bool:
    return bool(_CLASS.fullmatch(_words(heading)))


def names_no_measurement(heading: str) -> bool:
    """Tells whether the column holds a class, or says when or from whom a row was recorded."""
    return names_class(heading) or bool(_RECORDING.fullmatch(_words(heading)))


def has_swapped_axes(headings: Sequence[str]) -> bool:
    """Tells whether three columns such as ax, ay and az stand in another order."""
    axes: dict[str, str] = defaultdict(str)
    for heading in map(folded, headings):
        if found := re.fullmatch(r"(.*)([xyz])(.*)", heading):
            axes[f"{found[1]}?{found[3]}"] += found[2]
    return any(order != "xyz" and sorted(order) == [*"xyz"] for order in axes.values())
