"""Shows an arena's parts and its peak."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..._board.arena import HEAD, RESOURCES, Arena
from ..._board.board import Board
from ..wording import counted, shortened

if TYPE_CHECKING:
    from ..page import Page

_MOST_LISTED = 8
_LONGEST_NAME = 44


def describe_arena(arena: Arena, board: Board) -> dict[str, Any]:
    peak = arena.peak()
    alive = [
        {
            "name": buffer.tensor and buffer.tensor.name,
            "shape": buffer.tensor and list(buffer.tensor.shape),
            "dtype": buffer.tensor and buffer.tensor.type_name,
            "bytes": buffer.size,
            "offset": buffer.offset,
        }
        for buffer in arena.alive_at(peak)
    ]
    return {
        "used_bytes": arena.used_bytes,
        "parts": {part.replace(" ", "_"): size for part, size in arena.parts.items()},
        "peak": arena.moments[peak]._asdict() | {"alive": alive},
        "resource_variables": arena.resource_variables,
        "offline_plan": arena.has_offline_plan,
        "caveat": board.caveat,
    }


def show_arena(page: Page, arena: Arena, board: Board) -> None:
    remarks = {
        HEAD: ", by the file's own plan" if arena.has_offline_plan else "",
        RESOURCES: f" ({arena.resource_variables:,})",
    }
    rows = [[part + remarks.get(part, ""), f"{n:,}"] for part, n in arena.parts.items() if n]
    page.say()
    page.table(["part of the arena", ">bytes"], rows)
    if arena.buffers:
        _show_peak(page, arena)
    if board.caveat:
        page.say(f"The figures are {board.caveat}.", gap=True)


def _show_peak(page: Page, arena: Arena) -> None:
    peak = arena.peak()
    alive = arena.alive_at(peak)
    rows = []
    for tensor, _, size, _, _ in alive[:_MOST_LISTED]:
        if tensor is None:
            rows.append(["scratch", "", f"{size:,}"])
        else:
            name = shortened(tensor.name, _LONGEST_NAME) or "a tensor"
            rows.append([name, f"{tensor.type_name}{list(tensor.shape)}", f"{size:,}"])
    if rest := alive[_MOST_LISTED:]:
        size = sum(buffer.size for buffer in rest)
        rows.append([f"and {counted(len(rest), 'smaller one')}", "", f"{size:,}"])
    page.say()
    page.table([f"alive at the peak, {arena.moments[peak]}", "type", ">bytes"], rows)
