"""Finds a build of TFLM by its name, or by that of a chip."""

from __future__ import annotations

import importlib
import re
from dataclasses import replace

from . import builds
from .board import Board

BOARDS: dict[str, Board] = {
    name: importlib.import_module(f"{builds.__name__}.{name.replace('-', '_')}").BOARD
    for name in builds.NAMES
}
_KILOBYTES = {  # of RAM, by a part of the name
    "nrf52832": 64, "nrf52833": 128, "nrf52840": 256, "nano33ble": 256, "nrf5340": 512,
    "rp2040": 264, "pico": 264, "esp32-c3": 400,
}  # fmt: skip
_NEAREST = (
    "For another chip, take the nearest build: cortex-m4 for CMSIS-NN with DSP instructions, "
    "cortex-m55 with MVE, and generic for the reference kernels on any 32-bit core"
)


def board_named(name: str) -> Board:
    """Returns the build for a name in any case, with any separators or none.

    A family of STM32 chips may be followed by the rest of a part number.
    """
    wanted = _bare(str(name))
    for board in BOARDS.values():
        if _bare(board.name) == wanted:
            return board
        for chip, fuses in board.chips.items():
            if wanted == _bare(chip) or (chip.startswith("stm32") and wanted.startswith(chip)):
                return replace(board, chip=chip, target=board.target._replace(fused=fuses))
    raise ValueError(
        f"board must be one of {', '.join(BOARDS)}, or a chip such as nrf52840, nano33ble or "
        f"esp32-c3, found {name!r}. {_NEAREST}"
    )


def ram_of(board: Board) -> int | None:
    """Returns all the RAM of the chip that was named, if it cannot be given any more."""
    return next(
        (size << 10 for part, size in _KILOBYTES.items() if part in (board.chip or "")), None
    )


def _bare(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
