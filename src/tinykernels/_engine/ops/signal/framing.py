"""From streams to frames and back: SignalFramer, SignalWindow and SignalOverlapAdd."""

from __future__ import annotations

import math

import numpy as np

from ...graph import BOOL, FLOAT32, INT16, INT32, Node
from ...limits import MAX_RANK
from ...lowering import Bounded, Op, Traits, custom, typed
from ._common import calls_delayed, typed_frames, vector


@custom("SignalFramer", traits=Traits(memory=calls_delayed))
def framer(op: Op) -> None:
    op.check_counts(1, outputs=2)
    x = op.input(0, INT16, FLOAT32)
    op.check_rank(x, 1, MAX_RANK - 1)
    size = op.option_at(0, "frame_size", low=1)
    step = op.option_at(1, "frame_step", low=1)
    prefill = op.option_at(2, "prefill")
    if prefill and step > size:
        op.fail(f"with prefill, frame_step must be at most frame_size {size}, found {step}")
    frames, left_over = divmod(x.shape[-1], step)
    if left_over or not frames:
        op.fail(f"the last axis must be a positive multiple of frame_step {step}, found {x}")

    # Samples arrive a step at a time, so without prefill a frame waits for whole steps.
    incomplete = 0 if prefill else (size - 1) // step
    held = size - step if prefill else incomplete * step
    streams = math.prod(x.shape[:-1])
    op.step(
        typed("framer", x.dtype),
        input=x,
        output=op.output(0, (*x.shape[:-1], frames, size), x.dtype),
        valid=op.output(1, (), BOOL),
        history=op.zero_state((streams, held), x.dtype),
        incomplete=op.state(np.array([incomplete], INT32), Bounded(0, incomplete)),
        calls=1,
        streams=streams,
        frames=frames,
        size=size,
        step=step,
        held=held,
    )


@custom("SignalWindow")
def window(op: Op) -> None:
    op.check_counts(2)
    x = op.input(0, INT16, FLOAT32)
    op.check_rank(x, 1, MAX_RANK)
    weights = vector(op, 1, x.dtype)
    if not weights.size or x.size % weights.size:
        op.fail(f"{x} is not a whole number of frames as long as the weights {weights}")
    op.step(
        typed("apply_window", x.dtype),
        input=x,
        weights=weights,
        output=op.output(0, x.shape, x.dtype),
        frames=x.size // weights.size,
        size=weights.size,
        shift=op.option_at(0, "shift", low=0, high=31),
    )


def _calls_overlapped(node: Node) -> int:
    return math.ceil(node.input_shape(0)[-1] / max(node.outputs[0].shape[-1], 1))


@custom("SignalOverlapAdd", traits=Traits(memory=_calls_overlapped))
def overlap_add(op: Op) -> None:
    x = typed_frames(op, 2, INT16, FLOAT32)
    *leading, frames, size = x.shape
    step = op.option_at(1, "frame_step", low=1)
    if step > size:
        op.fail(f"frame_step must be at most the frame size {size}, found {step}")
    streams = math.prod(leading)
    op.step(
        typed("overlap_add", x.dtype),
        input=x,
        output=op.output(0, (*leading, frames * step), x.dtype),
        sums=op.zero_state((streams, size), x.dtype),
        calls=1,
        streams=streams,
        frames=frames,
        size=size,
        step=step,
    )
