"""Small pieces of text that several tools print."""

from __future__ import annotations

from collections.abc import Sequence

from .._engine.graph import Array


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(name: str, length: int) -> str:
    """Keeps the end of a long name, which is where the converter's names differ."""
    return name if len(name) <= length else f"...{name[3 - length :]}"


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}" if minutes else f"{hundredths / 100:.2f}s"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def first_few(values: Sequence[float] | Array, most: int = 4) -> str:
    return " ".join(f"{value:.4g}" for value in values[:most]) + " ..." * (len(values) > most)


def node_or_input(name: str, node: int | None, op: str) -> str:
    return f"input {name!r}" if node is None else f"node {node} ({op})"
