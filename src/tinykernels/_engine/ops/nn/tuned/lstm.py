"""An LSTM as one matrix product for all steps, followed by csrc/nn/lstm_recurrence.h."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ....graph import FLOAT32, INT16, INT32, Array
from ....lowering import Op, Value, typed
from ....numerics import rounded_up
from ....numerics.quantization import FLOAT32_MAX, integer_range
from .._product import Clamp, Rescale, multiply

GATES = 4
_BLOCK = 16  # TK_LSTM_BLOCK


class Weights(NamedTuple):
    """Each holds the four gates' tensors, one after another."""

    input_weights: Value
    recurrent_weights: Value
    bias: Value


def emit_tuned(
    op: Op, x: Value, weights: Weights, sequence: dict[str, Any], scaling: dict[str, Any]
) -> bool:
    """Emits nothing, and says so, unless the weights are constants that the kernels can take."""
    kernel, recurrent = typed("lstm_recurrence", x.dtype), weights.recurrent_weights.data
    if recurrent is None or weights.input_weights.data is None or not op.has_kernel(kernel):
        return False
    if not (x.size and recurrent.size) or (scaling and not _fits(x, recurrent, sequence, scaling)):
        return False
    units, rows = sequence["units"], sequence["batches"] * sequence["steps"]
    projected = op.temporary((rows, GATES * units), FLOAT32 if x.dtype == FLOAT32 else INT16)
    finish: Clamp | Rescale = Clamp(-FLOAT32_MAX, FLOAT32_MAX)
    fields: dict[str, Any] = {"weights": _packed(recurrent), "projected": projected}
    if scaling:
        multipliers, shifts = scaling["multipliers"], scaling["shifts"]
        finish = Rescale(
            np.array(multipliers[:GATES], INT32).repeat(units),
            np.array(shifts[:GATES], INT32).repeat(units),
            *integer_range(INT16),
            input_zero_point=scaling["input_zero_point"],
            wide=x.dtype == INT16,
        )
        centered = op.scratch((rounded_up(units, _BLOCK),), INT16)
        fields |= {
            "centered": centered,
            "multipliers": multipliers[GATES:],
            "shifts": shifts[GATES:],
        }
    multiply(op, x, weights.input_weights, weights.bias, projected, finish)
    op.step(kernel, macs=rows * recurrent.size, **sequence, **fields)
    return True


def _fits(x: Value, recurrent: Array, sequence: dict[str, Any], scaling: dict[str, Any]) -> bool:
    shifts = *scaling["shifts"], sequence["added_shift"], sequence["hidden_shift"]
    if any(scaling["weight_zero_points"]) or max(shifts) > 31:
        return False
    if x.dtype != INT16:
        return True
    largest_sum = int(np.abs(recurrent, dtype=INT16).sum(1).max()) * 32768
    return largest_sum < 1 << 31 and not sequence["hidden_zero_point"]


def _packed(recurrent: Array) -> Array:
    units, is_float = recurrent.shape[1], recurrent.dtype == FLOAT32
    shape = GATES, rounded_up(units, _BLOCK), units if is_float else rounded_up(units, 4)
    padded = np.zeros(shape, recurrent.dtype)
    padded[:, :units, :units] = recurrent.reshape(GATES, units, units)
    cells = padded if is_float else padded.view(INT16)
    blocks = cells.reshape(GATES, -1, _BLOCK, cells.shape[2]).transpose(1, 3, 0, 2)
    return np.ascontiguousarray(blocks).view(recurrent.dtype)
