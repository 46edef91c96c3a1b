"""What `check` shows of the arena."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._board.arena import HEAD, RESOURCES, Arena
from .._board.boards import Board
from .._board.verdict import Verdict, arena_of
from .console import counted, say, shortened, show_rows, warn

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


def show_arena(arena: Arena, board: Board) -> None:
    remarks = {
        HEAD: ", by the file's own plan" * arena.has_offline_plan,
        RESOURCES: f" ({arena.resource_variables:,})",
    }
    rows = [[part + remarks.get(part, ""), f"{n:,}"] for part, n in arena.parts.items() if n]
    say()
    show_rows(["part of the arena", ">bytes"], rows)
    if arena.buffers:
        _show_peak(arena)
    if board.caveat:
        say(f"The figures are {board.caveat}.", gap=True)


def _show_peak(arena: Arena) -> None:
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
    say()
    show_rows([f"alive at the peak, {arena.moments[peak]}", "type", ">bytes"], rows)


def plot_arena(path: Path, name: str, verdict: Verdict) -> None:
    from .._tools.plots.memory_map import save_memory_map  # slow to import

    if arena := arena_of(verdict):
        save_memory_map(path, f"{name} on {verdict.board}", arena, verdict.arena_limit)
    else:
        warn(f"{path} was not drawn: a model that does not load has no arena")
