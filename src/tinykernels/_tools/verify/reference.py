"""Whatever a model is compared with, behind one face."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..._data.arrays.reader import Block
from ..._data.errors import reason
from ..._data.seeded import SeededSteps
from ..._engine.runtime.arguments import as_real
from ..._engine.runtime.stateful import program_of
from ..._model import Model
from ..peers import calls as peers
from ..peers.child import Child
from .dump import Dump
from .report import Report
from .runtimes import Runtime


class Reference(NamedTuple):
    compare: Callable[[Iterable[Block]], Report]
    default_stream: Iterable[Block]  # for when no input is given
    default_name: str


@contextlib.contextmanager
def open_reference(
    model: Model,
    against: str | os.PathLike[str],
    steps: int | None,
    seed: int,
    tolerance: float,
    only: str | Sequence[str] | None,
) -> Iterator[Reference]:
    """`against` is "tflm", "litert", or the path of a dump."""
    tolerance = as_real(tolerance, "the tolerance", 0)
    if not model.inputs or not model.outputs:
        raise ValueError("the model must have an input and an output")
    keys = _keys(only)
    if isinstance(against, str) and (peer := against.lower()) in peers.PACKAGES:
        with Child(peers.TITLES[peer]) as child:
            seeded = SeededSteps(model, steps, seed)
            runtime = Runtime(model, peer, child, tolerance, keys)
            yield Reference(runtime.compare, seeded, f"seed {seed}")
        return
    if not os.path.exists(against):
        raise ValueError(f"expected tflm, litert or a dump, but there is no file {against}")
    try:
        dump = Dump(Path(against), program_of(model).network.graphs[0], keys)
    except (ValueError, MemoryError) as error:
        raise ValueError(f"{against}: {reason(error)}") from None
    yield Reference(
        lambda stream: dump.compare(model, stream, tolerance), dump, "the dump's inputs"
    )


def _keys(only: str | Sequence[str] | None) -> list[str]:
    if only is None:
        return []
    given = only.split(",") if isinstance(only, str) else only
    if not (keys := [str(key).strip().lower() for key in given if str(key).strip()]):
        raise ValueError("--only: expected keys such as output_0, found none")
    return keys
