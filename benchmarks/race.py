"""Checks that a model gives TFLM's bytes, and then times it beside the peers."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

import tinykernels as tk
from tinykernels._tools.peers import calls as peers
from tinykernels._tools.peers.timing import Task, best_times

from .inputs import rows_for
from .results import Result, Targets

_CHECKED_STEPS = 3
_INPUT_BYTES_PER_RUN = 1 << 20
_MOST_ROWS = 1024
_SECONDS_PER_RUN = 0.002
CRASHES_LITERT = ("keyword_scrambled_8bit",)  # its SVDF overruns an int8 state


def require_equal(name: str, ours: Any, theirs: Any) -> None:
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    if any(a.tobytes() != b.tobytes() for a, b in pairs):
        raise SystemExit(f"{name}: our result differs from the reference")


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """LiteRT announces its delegate on the C level's standard error."""
    saved = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def race(
    name: str,
    content: bytes,
    targets: Targets,
    seconds: float,
    ours: Any = None,
    has_tflms_bits: bool = True,
) -> Result:
    """`ours` is the loaded model, or a public kernel that does what the model does."""
    model = ours if isinstance(ours, tk.Model) else tk.Model(content)
    ours = ours or model
    row_bytes = sum(np.prod(port.shape) * port.dtype.itemsize for port in model.inputs)
    profile = model.profile(repeats=1)
    # A run should be as short as a peer's turn, or a busy machine would slow it alone.
    affordable = _SECONDS_PER_RUN / max(sum(node.seconds for node in profile), 1e-9)
    rows = int(max(min(_INPUT_BYTES_PER_RUN // row_bytes, affordable, _MOST_ROWS), _CHECKED_STEPS))
    clip = [rows_for(port, rows) for port in model.inputs]
    frame = [np.array(array[0]) for array in clip]

    tasks: dict[str, Task] = {"call": (ours, frame)}
    if hasattr(ours, "run"):
        tasks["row"] = ours.run, clip
    if has_tflms_bits and peers.is_installed("tflm"):
        tflm = peers.tflm(content, len(model.outputs))
        for step in range(_CHECKED_STEPS):
            inputs = [np.array(array[step]) for array in clip]
            require_equal(name, ours(*inputs), tflm(*inputs))
        tasks["tflm"] = tflm, frame
    if peers.is_installed("litert") and not name.endswith(CRASHES_LITERT):
        # It lacks the signal ops, and refuses some models that TFLM runs.
        with contextlib.suppress(RuntimeError, ValueError), quiet():
            litert = peers.litert(content, len(model.outputs))
            litert(*frame)
            tasks["litert"] = litert, frame

    times = best_times(tasks, seconds)
    call, run = times.pop("call"), times.pop("row", None)
    macs = sum(node.macs for node in profile)
    return Result(name, call, run and run / rows, times, targets, macs)
