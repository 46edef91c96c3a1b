"""What every tool returns: an object that prints as its command does."""

from __future__ import annotations

import io
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .._data.notes import Notebook, notes_as_json
from .._engine.graph import Tensor

if TYPE_CHECKING:
    from .page import Page


class Failure(NamedTuple):
    """Names a file that could not be run, and the cause."""

    path: str
    error: str


@dataclass(kw_only=True)
class Result:
    """Holds what a tool found. `model` is the path of the .tflite file."""

    model: str
    _notebook: Notebook = field(default_factory=Notebook, repr=False, compare=False)

    @property
    def ok(self) -> bool:
        """Tells whether the command would exit with 0."""
        return True

    @property
    def notes(self) -> list[str]:
        """Says what was inferred, such as how the files were read."""
        return notes_as_json(self._notebook.summary())["notes"]

    @property
    def warnings(self) -> list[str]:
        return notes_as_json(self._notebook.summary())["warnings"]

    def as_json(self) -> dict[str, Any]:
        """Returns what the command prints with --json."""
        document: dict[str, Any] = plain({"model": self.model} | self._facts())
        return document

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        from .page import Page  # slow to import

        page = Page(text := io.StringIO(), text)
        self._show(page)
        page.notes(self._notebook.summary(joined=True))
        self._show_problems(page)
        return text.getvalue().removesuffix("\n")

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Lets a notebook show the text."""
        printer.text(str(self))

    def _facts(self) -> dict[str, Any]:
        raise NotImplementedError

    def _show(self, page: Page) -> None:
        raise NotImplementedError

    def _show_problems(self, page: Page) -> None:
        """Writes the errors and warnings that the command also prints beside its JSON."""


@dataclass(kw_only=True)
class ResultOnFiles(Result):
    """Holds what a tool found in many files, some of which may be bad."""

    errors: list[Failure] = field(default_factory=list, repr=False)

    @property
    def ok(self) -> bool:
        return not self.errors

    def _facts(self) -> dict[str, Any]:
        return {"errors": self.errors, "notes": self.notes, "warnings": self.warnings}

    def _show_problems(self, page: Page) -> None:
        for path, error in self.errors:
            page.complain(f"{path}: {error}")


def plain(value: Any) -> Any:
    """Returns it as JSON has it. That has no NaN or infinity, so they become "nan" and "inf"."""
    if hasattr(value, "as_json"):
        return plain(value.as_json())
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


class Port(NamedTuple):
    """Describes an input or output. `scale` and `zero_point` are 0 without quantization."""

    name: str
    signature_name: str | None
    shape: tuple[int, ...]
    dtype: str
    scale: float
    zero_point: int

    @classmethod
    def of(cls, tensor: Tensor) -> Port:
        names = tensor.name, tensor.signature_name or None
        return cls(*names, tensor.shape, tensor.type_name, tensor.scale, tensor.zero_point)
