"""The names of a model's classes, from wherever the user has them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import about
from ..setup import Setup
from ..spelling import named
from ..text import read_text
from .reader import packed_labels, parse_labels

# A list of names, a file, or names separated by commas.
Labels = Sequence[str] | os.PathLike[str]


def labels_for(setup: Setup, labels: Labels | None, count: int) -> list[str] | None:
    """Returns the given names, or else those that the manifest or the model's file has."""
    if setup.manifest and count != 1:
        raise ValueError(f"{setup.path}: a wake-word model has one score, but this has {count}")
    if labels is None:
        return [setup.manifest.wake_word] if setup.manifest else packed_labels(setup.path, count)
    if not isinstance(labels, str | os.PathLike):
        if len(labels) != count:
            raise ValueError(f"the model has {count} classes, but found {len(labels)} labels")
        return list(map(str, labels))
    labels = os.fspath(labels)
    is_name = (count == 1 and not Path(labels).suffix) or not labels
    is_list = not os.path.exists(labels) and ("," in labels or is_name)
    with about(named("labels") if is_list else labels):
        return parse_labels(labels if is_list else read_text(Path(labels)), count)
