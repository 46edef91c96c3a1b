"""Draws users' names in any script for which this machine has a font."""

from __future__ import annotations

import functools
from typing import Any

from ..._data.text import printable


def legible(text: object, otherwise: str | None = None) -> str:
    """Returns the text, and adds the fonts that it needs to the figure that is being drawn.

    Where no font has one of its letters, it returns `otherwise`, or puts a "?" in their place.
    """
    from matplotlib import rcParams

    plain = printable(text)
    fonts = {letter: _family_with(letter) for letter in plain if not letter.isascii()}
    if None in fonts.values() and otherwise is not None:
        return otherwise
    families = [*rcParams["font.family"], *filter(None, fonts.values())]
    rcParams["font.family"] = list(dict.fromkeys(families))
    return "".join(letter if fonts.get(letter, True) else "?" for letter in plain)


@functools.lru_cache(1 << 12)
def _family_with(letter: str) -> str | None:
    return next((name for name, font in _fonts() if font.get_char_index(ord(letter))), None)


@functools.cache
def _fonts() -> list[tuple[str, Any]]:
    """Returns each family's plain font, but for the one that has a box for every letter."""
    from matplotlib import font_manager

    files = {
        entry.name: entry.fname
        for entry in font_manager.fontManager.ttflist
        if (entry.style, entry.weight) == ("normal", 400) and "Resort" not in entry.name
    }
    names = sorted(files, key=lambda name: (name != "DejaVu Sans", "Sans" not in name, name))
    return [(name, font_manager.get_font(files[name])) for name in names]
