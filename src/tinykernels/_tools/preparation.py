"""What `run`, `eval` and `compare` check and say before they start."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .._board.arena import plan_arena
from .._board.arena.head import offline_plan
from .._board.boards import BOARDS, board_named
from .._board.builds import DEFAULT_BOARD
from .._board.findings import findings
from .._board.offline_plan import faults_of_plan
from .._board.survey import survey
from .._data.audio.frontends import frontend_question
from .._data.folders import InputFile
from .._data.kinds import kind_by_name
from .._data.notes import caution
from .._data.outputs import check_targets
from .._data.setup import Setup
from .._engine.errors import ModelError


def prepare_for_figures(setup: Setup, files: Sequence[InputFile], plot: Path | None) -> None:
    """Stops where no file could be run, since the figures would say nothing about the model."""
    if plot and plot.exists():
        check_targets([plot], (file.path for file in files))
    setup.check(files)
    if not files:
        raise ValueError("expected at least one input")
    kinds = (kind_by_name(file.name) for file in files)
    if setup.feed is None and all(kind == "audio" for kind in kinds):
        raise ValueError(f"{setup.path}: {frontend_question(setup.graph)}")
    caution_about_nonsense(setup)
    setup.announce(files)


def caution_about_nonsense(setup: Setup) -> None:
    """Warns where TFLM gets the model wrong, and says whether we give the same wrong bits."""
    network, board = setup.network, BOARDS[DEFAULT_BOARD]
    if setup.model._target.is_litert:
        return
    if name := setup.model._arguments()["board"]:  # then errors have been refused already
        for _, risk in findings(survey(network), board_named(name)):
            caution(f"{setup.path.name}: {risk}. These results do not imitate that")
        return
    try:
        surveyed = survey(network)
        nonsense, prepared = surveyed.nonsense, surveyed.prepared
        if surveyed.loads and offline_plan(network):
            faults = faults_of_plan(prepared, plan_arena(prepared, board), board)
            nonsense |= dict.fromkeys(faults, False)
    except ModelError as error:
        caution(f"{setup.path.name}: TFLM's verdict is unknown: {error}")
        return
    meanings = {
        True: "These results are the device's bits, and not what the model means",
        False: "The device gives other values than these results",
    }
    for is_kept, meaning in meanings.items():
        if problem := next((each for each, kept in nonsense.items() if kept == is_kept), None):
            caution(f"{setup.path.name}: {problem}. {meaning}; `check` has the remedy")
