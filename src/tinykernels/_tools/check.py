"""Will TFLM run this model on that board?"""

from __future__ import annotations

import os
from pathlib import Path

from .._board.boards import DEFAULT_BOARD, board_named
from .._board.verdict import Verdict, judge
from .._engine.runtime.arguments import as_bounded
from .._engine.tflite import read
from .._model import Model, content_of, read_file_or_bytes

MAX_ARENA_BYTES = 1 << 40


def check(
    model: Model | str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    board: str = DEFAULT_BOARD,
    arena: int | None = None,
) -> Verdict:
    """Whether TFLM loads the model, computes it rightly, and fits it in `arena` bytes.

    A path may also name C source, or a microWakeWord manifest, whose `tensor_arena_size` is the
    default for `arena`. Raises ModelError only if the file cannot be read as a model.
    """
    chosen = board_named(board)
    if arena is not None:
        arena = as_bounded(arena, "arena", 0, MAX_ARENA_BYTES)
    if isinstance(model, str | os.PathLike) and Path(model).suffix.lower() == ".json":
        from .._data.manifest import arena_size, read_manifest  # slow to import

        manifest = read_manifest(Path(model))
        model, arena = manifest.model, arena_size(manifest) if arena is None else arena
    content = content_of(model) if isinstance(model, Model) else read_file_or_bytes(model)
    return judge(read(content), chosen, arena)
