"""Whose bits a drop-in computes. A tool cannot pass us an option, so the environment says it."""

from __future__ import annotations

import os
from typing import NamedTuple

from .._engine.targets import Target

VARIABLE = "TINYKERNELS_BITS"


class Bits(NamedTuple):
    target: Target
    board: str | None = None


def chosen_bits(usual: Target) -> Bits:
    choice = os.environ.get(VARIABLE, "").strip().lower()
    if choice in ("", "fused"):
        return Bits(usual._replace(fused=True) if choice else usual)
    from .._board.boards import board_named  # slow to import

    try:
        return Bits(board_named(choice).target, choice)
    except ValueError as error:
        raise ValueError(f"{VARIABLE} must be `fused` or a board: {error}") from None
