"""Tells whether TFLM runs a model on a board."""

from __future__ import annotations

from ..._board.survey import survey
from ..._data.errors import about
from ..._data.notes import Notebook
from ..._data.setup import ModelFile, ModelSource, PathLike
from ..._engine.tflite import read
from ..plots.figures import checked_plot
from .budget import board_for, budget_for
from .verdict import Verdict, verdict_on

__all__ = ["Verdict", "check"]


def check(
    model: ModelSource,
    *,
    board: str | None = None,
    arena: int | str | None = None,
    flash: int | str | None = None,
    mhz: float | None = None,
    plot: PathLike | None = None,
) -> Verdict:
    """Tells whether TFLM loads a model, computes it rightly, and fits it in `arena` and `flash`.

    `board` names a build or a chip, and `mhz` its clock. A path may also name C source, or a
    microWakeWord manifest, which is checked for ESPHome and its own `tensor_arena_size` by default.
    Raises ModelError only if the file cannot be read as a model.
    """
    with (notebook := Notebook()).collecting():
        file = ModelFile.of(model)
        chosen, picture = board_for(file, board), checked_plot(plot, file.paths)
        with about(file.path, (ValueError,)):
            network = read(file.read())
        budget = budget_for(file, network, arena, flash, mhz)
        with about(file.path, (ValueError,)):
            verdict = verdict_on(file.path, survey(network), chosen, budget)
        verdict._notebook = notebook
        if picture:
            verdict.plot(picture)
    return verdict
