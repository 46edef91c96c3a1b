"""SignalDelay."""

from __future__ import annotations

import math

import numpy as np

from ...graph import FLOAT32, INT16, INT32, Array
from ...lowering import Layout, Op, Traits, custom, typed
from ...program.memory import as_bytes
from ._common import calls_delayed


class _Rings(Layout):
    """Saved: [streams, delay], oldest first. In memory: the ring position, then the rings."""

    def to_memory(self, logical: Array) -> Array:
        return np.concatenate([np.zeros(INT32.itemsize, np.uint8), as_bytes(logical)])

    def from_memory(self, memory: Array, like: Array) -> Array:
        oldest = memory[: INT32.itemsize].view(INT32)[0]
        rings = super().from_memory(memory[INT32.itemsize :], like)
        return np.concatenate([rings[:, oldest:], rings[:, :oldest]], axis=1)


@custom("SignalDelay", traits=Traits(memory=calls_delayed))
def delay(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, INT16, FLOAT32)
    if x.rank == 0:
        op.fail(f"expected at least one axis, found {x}")
    length = op.option_at(0, "delay_length", low=0)
    streams = math.prod(x.shape[:-1])
    state = op.zero_state((streams, length), x.dtype, _Rings())
    y = op.output(0, x.shape, x.dtype)
    if not y.size:  # it may still have millions of streams
        return
    op.step(
        typed("delay", x.dtype),
        input=x,
        output=y,
        position=state.view((), INT32),
        rings=state.view((streams, length), x.dtype, INT32.itemsize),
        calls=1,
        streams=streams,
        chunk=x.shape[-1],
        delay=length,
    )
