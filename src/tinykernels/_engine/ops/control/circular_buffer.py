"""CIRCULAR_BUFFER."""

from __future__ import annotations

import numpy as np

from ...graph import BOOL, INT8, INT32, Network, Node
from ...lowering import Bounded, Op, Traits, custom


def _period(node: Node, network: Network) -> int:
    """Returns after how many calls a node that has been compiled lets the graph go on."""
    return _default_periods(network).get(node) or int(node.option_at(0))


@custom("CIRCULAR_BUFFER", traits=Traits(lambda node: node.outputs[0].shape[1] - 1, period=_period))
def circular_buffer(op: Op) -> None:
    op.check_counts(1)
    x, declared = op.input(0, INT8), op.declared()
    op.check_type(declared, INT8)
    op.check_rank(declared, 4)
    batch, slots, width, channels = declared.shape
    op.check_shape(x, (batch, 1, width, channels))
    if slots < 1:
        op.fail(f"{declared} has no slots")

    period = op.option_at(0, "cycles_max") if op.node.options else 0
    if period <= 0:
        period = op.analysis(_default_periods)[op.node]
    countdown = op.state(np.array(period, INT32), Bounded(1, period))
    frames = op.variable(declared) if declared.is_variable else op.zero_state(declared.shape, INT8)
    op.results[0] = frames
    if period == 1:  # nothing is skipped, so this is a history like any other
        kept = (slots - 1) * width * channels
        if kept:
            op.copy(frames.view((kept,), offset=width * channels), frames.view((kept,)))
        op.copy(x, frames.view((width * channels,), offset=kept))
        return
    op.continue_if = op.temporary((), BOOL)
    op.step(
        "circular_buffer",
        input=x,
        frames=frames,
        calls_until_due=countdown,
        is_due=op.continue_if,
        slots=slots,
        depth=width * channels,  # upstream shifts the first batch alone
        period=period,
    )


def _default_periods(network: Network) -> dict[Node, int]:
    # Without the option, upstream recognizes the last layers of two old models by their shapes. It
    # counts layers across all the models of a process. We count as a fresh process would.
    periods, count = {}, 0
    for node in network.all_nodes():
        if node.op != "CIRCULAR_BUFFER" or not node.outputs or node.outputs[0].rank != 4:
            continue
        given = node.option_at(0) if node.options else 0
        if isinstance(given, int | float) and given >= 1:
            continue
        count += 1
        _, slots, *frame = node.outputs[0].shape
        is_last = slots in (5, 13, 25) or (count == 5 and frame == [2, 96])
        periods[node], count = (1, 0) if is_last else (2, count)
    return periods
