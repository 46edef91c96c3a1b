"""The arena as a picture: each buffer's place and lifetime, and all the parts to scale."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..._board.arena import Arena
from ..._data.text import printable
from .figures import drawing

_TENSOR, _SCRATCH = "#6fa8d6", "#f2b056"
_PART_COLOURS = _TENSOR, "#5cb87f", "#a58ad1", "#d98880", "#9aa5ad", "#e2e5e8"
_MOST_TICKS = 48
_LABELLED_HEIGHT, _LABELLED_WIDTH = 1 / 32, 1 / 24  # of the whole, for a size to fit in a box


def save_memory_map(path: Path, title: str, arena: Arena, limit: int | None) -> None:
    with drawing(path, (12, 7)) as figure:
        figure.suptitle(f"{printable(title)}: {arena.least_bytes:,} bytes", fontweight="bold")
        head, whole = figure.subplots(1, 2, width_ratios=(16, 1))
        _draw_head(head, arena)
        _draw_parts(whole, arena, limit)
        for axes in (head, whole):
            axes.yaxis.set_major_formatter("{x:,.0f}")


def _draw_head(axes: Any, arena: Arena) -> None:
    from matplotlib.collections import PolyCollection

    count, top, peak = len(arena.moments), max(arena.head_bytes, 16), arena.peak()
    boxes: dict[bool, list[Any]] = {True: [], False: []}
    labelled: list[tuple[float, float]] = []
    for tensor, low, size, first, last in arena.buffers:
        left, right, high = first - 0.5, last + 0.5, low + size
        boxes[tensor is None].append([(left, low), (right, low), (right, high), (left, high)])
        width, height = count * _LABELLED_WIDTH, top * _LABELLED_HEIGHT
        x, y = (left + right) / 2, low + size / 2
        # Under a plan, boxes overlap, and their labels must not.
        is_free = (abs(x - u) >= 1.5 * width or abs(y - v) >= height for u, v in labelled)
        if size >= height and right - left >= width and all(is_free):
            labelled.append((x, y))
            axes.text(x, y, f"{size:,}", ha="center", va="center", fontsize="x-small")
    edges: dict[str, Any] = {"edgecolor": "white", "linewidth": min(0.8, 60 / count)}
    for is_scratch, label, colour in ((False, "tensor", _TENSOR), (True, "scratch", _SCRATCH)):
        if boxes[is_scratch]:
            axes.add_collection(PolyCollection(boxes[is_scratch], fc=colour, label=label, **edges))
    live = arena.live_bytes()
    borders = [moment - 0.5 for moment in range(count + 1)]
    axes.stairs(live, borders, baseline=None, color="#00000070", linewidth=0.8, label="bytes alive")
    label = f"peak: {printable(arena.moments[peak])}, {live[peak]:,} bytes"
    axes.axvspan(peak - 0.5, peak + 0.5, fill=False, color="crimson", linewidth=1.2, label=label)

    start = min((buffer.first for buffer in arena.buffers), default=0)
    axes.set(xlim=(start - 0.5, count - 0.5), ylim=(0, top * 1.02), ylabel="offset in the arena")
    ticks = range(1, count, -(-count // _MOST_TICKS))
    names = [_tick(arena, moment) for moment in ticks]
    axes.set_xticks(ticks, names, rotation=60, ha="right", rotation_mode="anchor", size="x-small")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, fontsize="small")


def _tick(arena: Arena, moment: int) -> str:
    subgraph, node, op = arena.moments[moment]
    place = f"{subgraph}:" if subgraph else ""
    return f"{place}inputs" if node is None else f"{printable(op)} {place}{node}"


def _draw_parts(axes: Any, arena: Arena, limit: int | None) -> None:
    bottom = 0
    for (part, size), colour in zip(arena.parts.items(), _PART_COLOURS, strict=True):
        if size:
            axes.bar(0, size, 1, bottom, color=colour, label=f"{part}\n{size:,}")
            bottom += size
    if limit is not None:
        axes.axhline(limit, color="crimson", linestyle="--", label=f"given\n{limit:,}")
    axes.set(xlim=(-0.5, 0.5), xticks=[], ylim=(0, 1.02 * max(bottom, limit or 0)))
    handles, labels = axes.get_legend_handles_labels()
    place = {"loc": "lower left", "bbox_to_anchor": (1, 0), "labelspacing": 1.2}
    axes.legend(handles[::-1], labels[::-1], frameon=False, fontsize="small", **place)
