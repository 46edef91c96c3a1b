"""What can be wrong with a model on a board."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

Severity = Literal["error", "warning"]

_LONG_NAME = re.compile(r"'(?=[^' ]{56,}+')[^' ]*([^' ]{40})'")


@dataclass(frozen=True)
class Problem:
    """An error keeps the model from working there. `node` and `op` are None for the whole model."""

    severity: Severity
    subgraph: int | None
    node: int | None
    op: str | None
    message: str
    remedy: str | None

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        subgraph = f"subgraph {self.subgraph}" if self.subgraph else ""
        if self.node is None:
            return f"{subgraph}: {self.message}" if subgraph else self.message
        return f"node {self.node}{subgraph and f' of {subgraph}'} ({self.op}): {self.message}"


def errors_first(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: not problem.is_error)


def with_short_names(message: str) -> str:
    """Keeps the end of each long name in quotes, which is where the converter's names differ."""
    return _LONG_NAME.sub(r"'...\1'", message)
