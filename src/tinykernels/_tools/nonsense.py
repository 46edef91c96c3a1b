"""Warns where a model's results are not what its author meant, since TFLM gets it wrong."""

from __future__ import annotations

from .._board.arena import plan_arena
from .._board.arena.head import offline_plan
from .._board.boards import BOARDS, DEFAULT_BOARD
from .._board.offline_plan import faults_of_plan
from .._board.survey import survey
from .._board.verdict import place_of
from .._data.notes import caution
from .._data.setup import Setup
from .._engine.errors import ModelError
from .._engine.runtime.stateful import program_of


def caution_about_nonsense(setup: Setup) -> None:
    """Names the first node of each kind: where we give TFLM's wrong bits, and where we do not."""
    network, board = program_of(setup.model).network, BOARDS[DEFAULT_BOARD]
    if setup.model._target.is_litert:
        return
    try:
        _, loads, nonsense = survey(network)
        if loads and offline_plan(network):
            faults = faults_of_plan(network, plan_arena(network, board), board)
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
            where = f"{setup.path.name}: {place_of(problem)}"
            caution(f"{where}{problem.message}. {meaning}; `check` has the remedy")
