"""SignalStacker."""

from __future__ import annotations

import numpy as np

from ...graph import BOOL, FLOAT32, INT16, INT32
from ...lowering import Bounded, Op, Traits, custom, typed


@custom("SignalStacker", traits=Traits(memory=lambda n: n.option_at(1) + n.option_at(2)))
def stacker(op: Op) -> None:
    op.check_counts(1, 2)
    channels = op.option_at(0, "num_channels", low=1)
    left = op.option_at(1, "left_context", low=0)
    right = op.option_at(2, "right_context", low=0)
    frames = left + 1 + right
    step = op.option_at(3, "step", low=1, high=frames)
    x = op.input(0, INT16, FLOAT32)
    op.check_shape(x, (channels,))
    op.step(
        typed("stacker", x.dtype),
        input=x,
        output=op.output(0, (frames * channels,), x.dtype),
        ready=op.output(1, (), BOOL),
        history=op.zero_state((frames - 1, channels), x.dtype),
        started=op.state(np.zeros(1, INT32), Bounded(0, 1)),
        wait=op.state(np.full(1, right, INT32), Bounded(0, max(right, step - 1))),
        calls=1,
        channels=channels,
        frames=frames,
        step=step,
    )
