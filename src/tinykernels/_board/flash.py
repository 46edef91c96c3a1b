"""Counts the flash that a model needs: its file, and the code of the ops that it registers.

`builds/NAME.json` has the linked sizes. Kernels share code, so each entry of "kernel_bytes" names
all the registrations that need those bytes.
"""

from __future__ import annotations

from typing import NamedTuple

from .._engine.graph import Network
from .board import Board
from .resolver import registrations


class Flash(NamedTuple):
    """Holds bytes of flash. `code` is None for a board whose link was not measured."""

    model: int
    code: int | None

    @property
    def total(self) -> int:
        return self.model + (self.code or 0)


def count_flash(network: Network, board: Board) -> Flash:
    model = network.file_bytes or 0
    if "kernel_bytes" not in board.measurements:
        return Flash(model, None)
    used = {each.kernel for each in registrations(network, board)}
    shares = board.measurements["kernel_bytes"].items()
    kernels = sum(size for users, size in shares if not used.isdisjoint(users.split()))
    return Flash(model, board.measurements["interpreter_bytes"] + kernels)
