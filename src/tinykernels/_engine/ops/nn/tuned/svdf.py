"""SVDF as a matrix product followed by the kernels of csrc/nn/svdf_time.h."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....graph import FLOAT16, FLOAT32, INT8, INT16, INT32, Array, DType, Tensor
from ....lowering import Layout, Op, Value, typed
from ....numerics import rounded_up
from ....numerics.quantization import Activation, integer_range
from .._product import Clamp, Rescale, multiply

STATE = 4  # among the node's inputs
_BLOCK = 16  # TK_SVDF_BLOCK


class SvdfLayer(NamedTuple):
    x: Value
    feature: Value
    time: Value
    bias: Value | None
    state: Tensor
    y: Value
    batches: int
    rank: int


@dataclass(frozen=True)
class _Cells(Layout):
    """Saved: [batches, units * rank * memory]. In memory: blocks of units, padded with zeros."""

    units: int
    rank: int
    memory: int
    dtype: DType

    @property
    def per_cell(self) -> int:
        return 4 // self.dtype.itemsize

    @property
    def slots(self) -> int:
        return -(-self.memory // self.per_cell)

    def added_bytes(self, logical: Array) -> int:
        cells = len(logical) * rounded_up(self.units, _BLOCK) * self.rank * self.slots
        return cells * INT32.itemsize - logical.nbytes

    def to_memory(self, logical: Array) -> Array:
        batches, blocks = len(logical), -(-self.units // _BLOCK)
        shape = batches, blocks * _BLOCK, self.rank, self.slots * self.per_cell
        padded = np.zeros(shape, self.dtype)
        padded[:, : self.units, :, -self.memory :] = logical.reshape(
            batches, self.units, self.rank, self.memory
        )
        cells = padded.view(INT32).reshape(batches * blocks, _BLOCK, self.rank * self.slots)
        return np.ascontiguousarray(cells.transpose(0, 2, 1))

    def from_memory(self, memory: Array, like: Array) -> Array:
        cells = memory.view(INT32).reshape(-1, self.rank * self.slots, _BLOCK).transpose(0, 2, 1)
        padded = np.ascontiguousarray(cells).view(self.dtype)
        padded = padded.reshape(len(like), -1, self.rank, self.slots * self.per_cell)
        return padded[:, : self.units, :, -self.memory :].astype(like.dtype).reshape(like.shape)


def emit_tuned(op: Op, layer: SvdfLayer, arithmetic: dict[str, int]) -> bool:
    """Emits nothing, and says so, unless the weights are constant and the state is ours alone."""
    units, rank, memory = layer.y.shape[-1], layer.rank, layer.time.shape[1]
    working_type = INT16 if layer.x.dtype == INT8 else FLOAT32
    kernel, layout = typed("svdf_time", working_type), _Cells(units, rank, memory, working_type)
    feature, time = layer.feature.data, layer.time.data
    no_bias = np.zeros(units, INT32 if working_type == INT16 else FLOAT32)
    bias = no_bias if layer.bias is None else layer.bias.data
    if feature is None or time is None or bias is None or not (feature.size and layer.batches):
        return False
    if not op.has_kernel(kernel) or arithmetic.get("output_shift", 0) > 31:
        return False
    if arithmetic.get("activation") == Activation.SIGN_BIT:
        return False  # it shows the sign of a NaN, which vectors choose differently
    state = op.rearranged_variable(STATE, layout)
    if state is None:
        return False

    by_rank = feature.reshape(units, rank, -1).transpose(1, 0, 2).reshape(feature.shape)
    features = op.temporary((layer.batches, rank * units), working_type)
    fields: dict[str, Any] = {
        "features": features,
        "weights": layout.to_memory(time.reshape(1, -1)),
        "state": state,
        "calls": 1,
        "batches": layer.batches,
        "units": units,
        "rank": rank,
        "slots": layout.slots,
        "macs": layer.batches * time.size,
        **arithmetic,
    }
    if layer.x.dtype == INT8:
        multiplier, shift = fields.pop("feature_multiplier"), fields.pop("feature_shift")
        rescale = Rescale(
            multiplier, shift, *integer_range(time.dtype), fields.pop("input_zero_point")
        )
        multiply(op, layer.x, by_rank, None, features, rescale)
        if zero_point := arithmetic["state_zero_point"]:
            bias = (bias - zero_point * time.reshape(units, -1).sum(1, np.int64)).astype(INT32)
        op.step(kernel, bias=bias, output=layer.y, state_bits=8 * time.itemsize, **fields)
    elif layer.x.dtype == FLOAT32:
        multiply(op, layer.x, by_rank, None, features, Clamp())
        op.step(kernel, bias=bias, output=layer.y, remembered=features, **fields)
    else:
        multiply(op, _cast(op, layer.x), by_rank, None, features, Clamp())
        rounded, sums = _cast(op, _cast(op, features)), op.temporary(layer.y.shape, FLOAT32)
        op.step(kernel, bias=bias, output=sums, remembered=rounded, **fields)
        _cast(op, sums, layer.y)
    return True


def _cast(op: Op, x: Value, y: Value | None = None) -> Value:
    """Casts float16 to float32, or the other way."""
    y = y or op.temporary(x.shape, FLOAT32 if x.dtype == FLOAT16 else FLOAT16)
    op.step(typed("half_cast", y.dtype), input=x, output=y, count=x.size)
    return y
