"""`tinykernels check` and `tinykernels verify` as assertions, for test suites."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from ._board.boards import DEFAULT_BOARD
from ._data.arrays.reader import Block
from ._data.setup import Setup
from ._engine.runtime.arguments import checked_inputs
from ._engine.runtime.stateful import program_of
from ._model import Model
from ._tools import check as _check
from ._tools.verify.reference import open_reference

__all__ = ["check", "verify"]


def check(
    model: Model | str | os.PathLike[str] | bytes,
    *,
    board: str = DEFAULT_BOARD,
    arena: int | None = None,
) -> None:
    """Asserts that TFLM loads the model, computes it rightly, and fits it in `arena` bytes.

    The AssertionError lists every problem and its remedy. Any other exception means that the model
    could not be checked.
    """
    __tracebackhide__ = True
    verdict = _check.check(model, board=board, arena=arena)
    if not verdict.ok:
        raise AssertionError(str(verdict))


def verify(
    model: Model | str | os.PathLike[str] | bytes,
    *clips: Any,
    against: str | os.PathLike[str] = "tflm",
    only: str | Sequence[str] | None = None,
    steps: int | None = None,
    seed: int = 0,
    tolerance: float = 0,
    **options: Any,
) -> None:
    """Asserts that we agree in every bit with `against`: "tflm", "litert", or a dump's path.

    Each clip starts from fresh state. It is what `Model.run_many` takes as one, or the path of a
    file or folder. Without clips, there are `steps` inputs drawn from `seed`, or the dump's own.
    A dump needs every output at every step, unless `only` names the keys to compare.
    With a `tolerance`, stored values may differ by that much. `options` are the command's for
    reading files, such as `pixels="0:1"` or `columns="x,y,z"`.

    The AssertionError names the first step, node and op that differ. Any other exception means
    that nothing could be compared. Warns if the outputs hardly vary.
    """
    __tracebackhide__ = True
    loaded = model if isinstance(model, Model) else Model(model)
    if steps is not None and steps < 1:
        raise ValueError(f"steps must be at least 1, found {steps}")
    has_paths = any(isinstance(clip, str | os.PathLike) for clip in clips)
    if options and not has_paths:
        raise TypeError(f"no clip is a path, so {', '.join(options)} cannot apply")
    streams = [each for k, clip in enumerate(clips) for each in _streams(loaded, k, clip, options)]
    with open_reference(loaded, against, steps, seed, tolerance, only) as reference:
        for name, stream in streams or [(reference.default_name, reference.default_stream)]:
            try:
                report = reference.compare(stream)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
            if not report.is_equal:
                raise AssertionError("\n".join([f"{name}:", *report.lines(), *report.warnings]))
            for warning in report.warnings:
                warnings.warn(f"{name}: {warning}", stacklevel=2)


def _streams(
    model: Model, number: int, clip: Any, options: dict[str, Any]
) -> list[tuple[str, Iterable[Block]]]:
    if not isinstance(clip, str | os.PathLike):
        arrays = clip if isinstance(clip, tuple) else (clip,)
        return [(f"clip {number}", [tuple(checked_inputs(arrays, program_of(model).inputs, True))])]
    setup = Setup.load(model, **options)
    return [(file.location, setup.stream(file.location)) for file in setup.find([clip])]
