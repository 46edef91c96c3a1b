"""Tells whether TFLM runs a model on a board."""

from __future__ import annotations

import math
import re

from ..._board.boards import DEFAULT_BOARD, board_named
from ..._data.errors import about
from ..._data.manifest import arena_size
from ..._data.notes import Notebook
from ..._data.setup import ModelFile, ModelSource, PathLike
from ..._data.spelling import named
from ..._engine.runtime.arguments import as_bounded
from ..._engine.tflite import read
from ..plots.figures import checked_plot
from .verdict import Verdict, verdict_on

__all__ = ["Verdict", "check"]

_MOST_BYTES = 1 << 40
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}


def check(
    model: ModelSource,
    *,
    board: str = DEFAULT_BOARD,
    arena: int | str | None = None,
    plot: PathLike | None = None,
) -> Verdict:
    """Tells whether TFLM loads a model, computes it rightly, and fits it in `arena` bytes.

    A path may also name C source, or a microWakeWord manifest, whose `tensor_arena_size` is the
    default for `arena`. Raises ModelError only if the file cannot be read as a model.
    """
    chosen, limit, notebook = board_named(board), _as_bytes(arena, "arena"), Notebook()
    with notebook.collecting():
        file = ModelFile.of(model)
        picture = checked_plot(plot, file.paths)
        if limit is None and file.manifest:
            with about(file.paths[0]):
                limit = arena_size(file.manifest)
        with about(file.path, (ValueError,)):
            verdict = verdict_on(file.path, read(file.read()), chosen, limit)
        verdict._notebook = notebook
        if picture:
            verdict.plot(picture)
    return verdict


def _as_bytes(size: int | str | None, option: str) -> int | None:
    """Takes a number, or a size as firmware would write it: 10240, 10*1024 or 10k."""
    if isinstance(size, str):
        text = re.sub(r"[\s_]|,(?=\d{3}\b)", "", size.lower())
        if not (match := re.fullmatch(r"(\d{1,12}(?:\*\d{1,12}){0,3})(?:([km])i?)?b?", text)):
            raise ValueError(
                f"{named(option)}: expected bytes, as 10240, 10*1024 or 10k, found {size!r}"
            )
        size = math.prod(map(int, match[1].split("*"))) * _UNITS[match[2] or ""]
    return None if size is None else as_bounded(size, named(option), 0, _MOST_BYTES)
