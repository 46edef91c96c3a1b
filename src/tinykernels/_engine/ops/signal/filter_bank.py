"""From a spectrum to channels: SignalEnergy, SignalFilterBank and SignalFilterBankSquareRoot."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...graph import INT16, INT32, UINT32, UINT64
from ...lowering import Op, custom
from ._common import MAX_LANES, MAX_SIZE_IN_LANES, vector

_MAX_WIDTH = 32767
_TABLES = ("weights", "unweights", "bin_starts", "weight_starts", "widths")


@custom("SignalEnergy")
def energy(op: Op) -> None:
    op.check_counts(1)
    x = vector(op, 0, INT16)
    # TFLM does not tie the output's length to the input's.
    bins = op.declared().size if op.keeps_declared_shape else x.size // 2
    end = op.option_at(0, "end_index", low=0, high=min(bins, x.size // 2))
    op.step(
        "energy",
        input=x,
        output=op.output(0, (bins,), UINT32),
        frames=1,
        input_size=x.size,
        bins=bins,
        start=min(op.option_at(1, "start_index", low=0), end),
        end=end,
    )


@custom("SignalFilterBank")
def filter_bank(op: Op) -> None:
    op.check_counts(6)
    x = vector(op, 0, UINT32)
    channels = op.option_at(0, "num_channels", low=0)
    tables: dict[str, Any] = {
        name: vector(op, index, INT16) for index, name in enumerate(_TABLES, 1)
    }
    weight_count = min(tables["weights"].size, tables["unweights"].size)
    sizes = {"weight_count": weight_count, "bins": x.size, "channels": channels}

    constants = {name: table.data for name, table in tables.items() if table.data is not None}
    in_lanes = op.has_kernel("filter_bank_in_lanes") and x.size + channels <= MAX_SIZE_IN_LANES
    # Bands may share their weights, so a short table can ask for long sums.
    taps = (channels + 1) * min(weight_count, _MAX_WIDTH)
    if is_constant := len(constants) == len(tables):
        taps = min(taps, int(constants["widths"].clip(0).sum(dtype=np.int64)))
        in_lanes &= all(constants[name].min(initial=0) == 0 for name in ("weights", "unweights"))
    else:
        op.step("check_filter_bank", other_work=taps, **tables, **sizes)
        in_lanes = False
    op.step(
        "filter_bank_in_lanes" if in_lanes else "filter_bank",
        macs=2 * taps,
        input=x,
        output=op.output(0, (channels,), UINT64),
        work=op.scratch((x.size + 2 * channels + 1, MAX_LANES), INT32) if in_lanes else None,
        frames=1,
        **tables,
        **sizes,
    )
    if is_constant:  # only now that the work is known to be within the limit
        op.compute("check_filter_bank", **constants, **sizes)


@custom("SignalFilterBankSquareRoot")
def square_root(op: Op) -> None:
    op.check_counts(2)
    x, shift = vector(op, 0, UINT64), op.input(1, INT32)
    op.check_rank(shift, 0)
    op.step(
        "filter_bank_square_root",
        input=x,
        shifts=shift,
        output=op.output(0, x.shape, UINT32),
        frames=1,
        channels=x.size,
    )
