"""What every measurement on many files has to say beside its figures."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._data.notes import Notebook, notes_as_json
from .runner import Outcome


class Failure(NamedTuple):
    path: str
    error: str


@dataclass(kw_only=True)
class Report:
    model: str
    errors: list[Failure] = field(default_factory=list, repr=False)
    _notebook: Notebook = field(default_factory=Notebook, repr=False)

    @property
    def notes(self) -> list[str]:
        """How the files were read."""
        return notes_as_json(self._notebook.summary())["notes"]

    @property
    def warnings(self) -> list[str]:
        return notes_as_json(self._notebook.summary())["warnings"]

    def as_json(self) -> dict[str, Any]:
        """What --json prints."""
        errors = [failure._asdict() for failure in self.errors]
        return {
            "model": self.model,
            "errors": errors,
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def plot(self, path: str | os.PathLike[str]) -> None:
        raise NotImplementedError

    def _record(self, outcome: Outcome[Any]) -> None:
        self._notebook.add(outcome.file.location, outcome.notes)
        if outcome.error is not None:
            self.errors.append(Failure(outcome.file.location, outcome.error))
