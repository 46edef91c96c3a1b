"""What can be wrong with a model on a board."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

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


def with_short_names(message: str) -> str:
    """Keeps the end of each long name in quotes, which is where the converter's names differ."""
    return _LONG_NAME.sub(r"'...\1'", message)
