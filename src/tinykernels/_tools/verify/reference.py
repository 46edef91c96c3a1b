"""Whatever a model is compared with, behind one face."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._data.arrays.reader import Block
from ..._data.errors import about
from ..._data.notes import caution
from ..._data.seeded import SeededSteps
from ..._data.spelling import named
from ..._engine.runtime.arguments import as_real
from ..._model import Model, network_of
from ..peers import calls as peers
from ..peers.child import Child
from .dump import Dump, DumpSource
from .report import Finding
from .runtimes import Runtime


class Reference(NamedTuple):
    compare: Callable[[Iterable[Block]], Finding]
    default_stream: Iterable[Block]  # for when no input is given
    default_name: str


@contextlib.contextmanager
def open_reference(
    model: Model,
    against: DumpSource,
    steps: int | None,
    seed: int,
    tolerance: float,
    only: str | Sequence[str] | None,
) -> Iterator[Reference]:
    """Opens "tflm", "litert", or a dump."""
    tolerance = as_real(tolerance, "the tolerance", 0)
    if not model.inputs or not model.outputs:
        raise ValueError("the model must have an input and an output")
    keys = _keys(only)
    if isinstance(against, str) and (peer := against.lower()) in peers.PACKAGES:
        if model._target.fused or model._target.float_scaled_sums:
            caution(
                f"{peers.TITLES[peer]} on this computer lacks that board's arithmetic, so it may "
                f"differ; give the board's own log as {named('against')}"
            )
        with Child(peers.TITLES[peer]) as child:
            seeded = SeededSteps(model, steps, seed)
            runtime = Runtime(model, peer, child, tolerance, keys)
            yield Reference(runtime.compare, seeded, f"seed {seed}")
        return
    is_path = isinstance(against, str | os.PathLike)
    if is_path and not os.path.exists(against):  # type: ignore[arg-type]
        raise ValueError(f"expected tflm, litert or a dump, but there is no file {against}")
    with about(against if is_path else named("against")):
        dump = Dump(against, network_of(model).graphs[0], keys)
    yield Reference(
        lambda stream: dump.compare(model, stream, tolerance), dump, "the dump's inputs"
    )


def _keys(only: str | Sequence[str] | None) -> list[str]:
    if only is None:
        return []
    parts = only.split(",") if isinstance(only, str) else only
    if not (keys := [str(key).strip().lower() for key in parts if str(key).strip()]):
        raise ValueError(f"{named('only')}: expected keys such as output_0, found none")
    return keys
