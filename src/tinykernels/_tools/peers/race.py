"""Times a model, and races it against the peers that are installed."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._data.arrays.reader import Block
from ..._data.seeded import SeededSteps
from ..._model import Model, content_of
from . import calls as peers
from .child import Child, ChildError
from .timing import Task, best_times


def sample_block(model: Model) -> Block:
    return next(iter(SeededSteps(model)))


def time_steps(
    model: Model, block: Block, seconds: float, peer: str | None = None
) -> dict[str, float]:
    """Seconds per step of our "call" and "run", and of the peer, all timed in turns."""
    inputs = [np.array(array[0]) for array in block]
    tasks: dict[str, Task] = {"call": (model, inputs), "run": (model.run, block)}
    if peer is not None:
        load = peers.tflm if peer == "tflm" else peers.litert
        tasks[peer] = load(content_of(model), len(model.outputs)), inputs
    times = best_times(tasks, seconds)
    return times | {"run": times["run"] / len(block[0])}


def race(model: Model, block: Block, peer: str, seconds: float) -> dict[str, Any]:
    """Returns the result as `bench --json` prints it.

    Our side runs in the child too, to meet the same noise.
    """
    if not peers.is_installed(peer):
        return {"peer": peer, "error": "not installed"}
    try:
        with Child(peers.TITLES[peer]) as child:
            times = child.call(time_steps, model, block, seconds, peer)
    except ChildError as error:
        return {"peer": peer, "error": str(error)}
    ratios = {f"{way}_ratio": times[peer] / times[way] for way in ("call", "run")}
    return {"peer": peer, "error": None, "seconds": times[peer], **ratios}
