"""What the results of all tasks share: a few figures, and the limits that CI may set on them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from ..result import ResultOnFiles
from ..wording import counted

if TYPE_CHECKING:
    from ..page import Page

MOST_SHOWN = 10  # of the worst cases
MOST_KEPT = 100


@dataclass(kw_only=True)
class Scored(ResultOnFiles):
    """Is true if every file could be run, and no figure is past its limit."""

    task: ClassVar[str]
    _FIGURES: ClassVar[tuple[str, ...]]

    left_out: int = 0  # the windows of a log that span two labels
    _limits: dict[str, float] = field(default_factory=dict, repr=False)  # such as min_accuracy

    @property
    def figures(self) -> dict[str, float]:
        """Gives the task's main figures by name."""
        return {name: getattr(self, name) for name in self._FIGURES}

    @property
    def ok(self) -> bool:
        return not self.errors and not any(self._misses())

    def plot(self, path: str | os.PathLike[str]) -> None:
        raise NotImplementedError

    def _misses(self) -> Iterator[str]:
        for key, limit in self._limits.items():
            side, _, name = key.partition("_")
            value = getattr(self, name)
            if not (value >= limit if side == "min" else value <= limit):
                relation = "below" if side == "min" else "above"
                yield f"the {name} of {value:.6g} is {relation} {limit:.12g}"

    def _facts(self) -> dict[str, Any]:
        return {"task": self.task, **self.figures, "left_out": self.left_out, **super()._facts()}

    def _show_problems(self, page: Page) -> None:
        super()._show_problems(page)
        for miss in self._misses():
            page.complain(miss)

    def _show_gaps(self, page: Page, failure: str = "and so had no part in that") -> None:
        if self.left_out:
            page.say(f"left out, for want of a single label: {counted(self.left_out, 'window')}")
        if self.errors:
            page.say(f"{counted(len(self.errors), 'file')} could not be run, {failure}", "red")


def place_of(path: str, step: int | None) -> str:
    return path if step is None else f"{path}, step {step}"
