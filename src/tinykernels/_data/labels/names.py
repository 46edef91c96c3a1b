"""The names of a model's classes, from wherever the user has them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import about
from ..setup import Setup
from ..text import read_text
from .reader import packed_labels, parse_labels


def labels_for(
    setup: Setup, given: Sequence[str] | os.PathLike[str] | None, count: int
) -> list[str] | None:
    """`given` is a file, names separated by commas, or a list of names."""
    if setup.manifest and count != 1:
        raise ValueError(f"{setup.path}: a wake-word model has one score, but this has {count}")
    if given is None:
        return [setup.manifest.wake_word] if setup.manifest else packed_labels(setup.path, count)
    if not isinstance(given, str | os.PathLike):
        if len(given) != count:
            raise ValueError(f"the model has {count} classes, but found {len(given)} labels")
        return list(map(str, given))
    given = os.fspath(given)
    is_name = (count == 1 and not Path(given).suffix) or not given
    is_list = not os.path.exists(given) and ("," in given or is_name)
    with about("--labels" if is_list else given):
        return parse_labels(given if is_list else read_text(Path(given)), count)
