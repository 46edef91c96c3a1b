"""Finds the board and the limits that a model is to be judged for."""

from __future__ import annotations

import math
import re

from ..._board.board import Board
from ..._board.boards import board_named
from ..._board.builds import DEFAULT_BOARD, MANIFEST_BOARD
from ..._data.audio.feed import make_feed
from ..._data.errors import about
from ..._data.manifest import arena_size
from ..._data.setup import ModelFile, inferred_frontend
from ..._data.spelling import named
from ..._engine.graph import Network
from ..._engine.ops import has_state
from ..._engine.runtime.arguments import as_bounded, as_real
from .verdict import ChipBudget

Size = int | str

_MOST_BYTES = 1 << 40
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}
_SLOWEST_MHZ = 0.001


def board_for(file: ModelFile, name: str | None) -> Board:
    return board_named(name or (MANIFEST_BOARD if file.manifest else DEFAULT_BOARD))


def budget_for(
    file: ModelFile,
    network: Network,
    arena: Size | None = None,
    flash: Size | None = None,
    mhz: float | None = None,
) -> ChipBudget:
    """Returns the given limits. A manifest's `tensor_arena_size` is the default for the arena."""
    limit = _as_bytes(arena, "arena")
    if limit is None and file.manifest:
        with about(file.paths[0]):
            limit = arena_size(file.manifest)
    if mhz is None:
        return ChipBudget(limit, _as_bytes(flash, "flash"))
    clock = as_real(mhz, named("mhz"), _SLOWEST_MHZ)
    return ChipBudget(limit, _as_bytes(flash, "flash"), clock, _period(file, network))


def _period(file: ModelFile, network: Network) -> float | None:
    """Returns the seconds of audio that each call of a streaming model takes in."""
    graph = network.graphs[0]
    frontend = inferred_frontend(graph, file.manifest) if has_state(graph) else None
    return make_feed(graph, frontend).period if frontend else None


def _as_bytes(size: Size | None, option: str) -> int | None:
    """Takes a number, or a size as firmware would write it: 10240, 10*1024 or 10k."""
    if isinstance(size, str):
        text = re.sub(r"[\s_]|,(?=\d{3}\b)", "", size.lower())
        if not (match := re.fullmatch(r"(\d{1,12}(?:\*\d{1,12}){0,3})(?:([km])i?)?b?", text)):
            raise ValueError(
                f"{named(option)}: expected bytes, as 10240, 10*1024 or 10k, found {size!r}"
            )
        size = math.prod(map(int, match[1].split("*"))) * _UNITS[match[2] or ""]
    return None if size is None else as_bounded(size, named(option), 0, _MOST_BYTES)
