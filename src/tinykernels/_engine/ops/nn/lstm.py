"""UNIDIRECTIONAL_SEQUENCE_LSTM. Follows tensorflow/lite/micro/kernels/lstm_eval_common.cc."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...graph import FLOAT32, INT8, INT16, INT32, INT64, DType, Shape
from ...lowering import Op, Traits, Value, builtin, typed
from ...numerics.quantization import (
    Activation,
    f32,
    quantize_multiplier,
    round_half_away,
    scale_of,
    zero_point_of,
)
from ._weights import refuse_hybrid
from .tuned.lstm import GATES, Weights, emit_tuned

_INPUT_WEIGHTS, _RECURRENT_WEIGHTS, _BIASES, _HIDDEN, _CELL = 1, 5, 12, 18, 19
_MISSING_FEATURES = {
    "peephole connections": range(9, 12),
    "a projection": range(16, 18),
    "layer normalization": range(20, 24),
}
_BIAS_TYPES: dict[DType, DType] = {FLOAT32: FLOAT32, INT8: INT32, INT16: INT64}
_GATE_SUM_SCALE, _GATE_SCALE = 2.0**-12, 2.0**-15  # before and after the activation
_CELL_POWERS = range(-43, 2)  # beyond these, TFLM's shifts overflow
_MAX_WIDE_SHIFT = 14


class _LstmLayer(NamedTuple):
    x: Value
    input_weights: list[Value]
    recurrent_weights: list[Value]
    biases: list[Value]
    hidden: Value
    cell: Value


@builtin("UNIDIRECTIONAL_SEQUENCE_LSTM", traits=Traits(lambda node: math.inf, takes_sequences=True))
def lstm(op: Op) -> None:
    op.check_counts(24)
    _check_features(op)
    x = op.input(0, FLOAT32, INT8, INT16)
    op.check_rank(x, 3)
    is_time_major = bool(op.option("time_major"))
    batches, steps = x.shape[1::-1] if is_time_major else x.shape[:2]
    layer = _checked_layer(op, x, batches)
    units, inputs = layer.input_weights[0].shape
    sequence: dict[str, Any] = {
        "hidden": layer.hidden,
        "cell": layer.cell,
        "output": op.output(0, (*x.shape[:2], units), x.dtype),
        "calls": 1,
        "batches": batches,
        "steps": steps,
        "units": units,
        "is_time_major": is_time_major,
        "cell_gate_has_tanh": op.activation == Activation.TANH,
    }
    clip = op.node.options.get("cell_clip", 0.0)
    is_float = x.dtype == FLOAT32
    sequence |= {"cell_clip": clip} if is_float else _update_fields(op, layer, clip)
    scaling = {} if is_float else _projection_fields(op, layer)
    weights = Weights(
        _stacked(op, layer.input_weights),
        _stacked(op, layer.recurrent_weights),
        _stacked(op, layer.biases),
    )
    if not emit_tuned(op, x, weights, sequence, scaling):
        op.step(
            typed("lstm", x.dtype),
            input=x,
            inputs=inputs,
            macs=batches * steps * GATES * units * (inputs + units),
            **weights._asdict(),
            **sequence,
            **scaling,
        )


def _check_features(op: Op) -> None:
    if op.node.inputs[_INPUT_WEIGHTS] is None:
        op.fail(
            f"{op.target.title} has no LSTM without an input gate (CIFG); train with all four gates"
        )
    for feature, indices in _MISSING_FEATURES.items():
        if any(op.node.inputs[index] for index in indices):
            op.fail(f"{op.target.title} has no LSTM with {feature}; train a plain LSTM")


def _checked_layer(op: Op, x: Value, batches: int) -> _LstmLayer:
    is_float = x.dtype == FLOAT32
    hidden, cell = op.input(_HIDDEN, x.dtype), op.input(_CELL, FLOAT32 if is_float else INT16)
    op.check_rank(hidden, 2, 3)
    units = hidden.shape[1]
    for state in hidden, cell:
        if not state.is_variable or state.size != batches * units:
            op.fail(f"expected a variable tensor of {batches} by {units} as state, found {state}")
    if hidden.buffer is cell.buffer:
        op.fail(f"{cell} cannot be both the hidden state and the cell")
    refuse_hybrid(op, x, op.input(_INPUT_WEIGHTS))

    def per_gate(first: int, shape: Shape, dtype: DType) -> list[Value]:
        values = [op.input(first + gate) for gate in range(GATES)]
        for value in values:
            op.check_type(value, dtype)
            op.check_shape(value, shape)
        return values

    weight_type: DType = FLOAT32 if is_float else INT8
    return _LstmLayer(
        x,
        per_gate(_INPUT_WEIGHTS, (units, x.shape[2]), weight_type),
        per_gate(_RECURRENT_WEIGHTS, (units, units), weight_type),
        per_gate(_BIASES, (units,), _BIAS_TYPES[x.dtype]),
        hidden,
        cell,
    )


def _stacked(op: Op, parts: list[Value]) -> Value:
    constants = [part.data for part in parts if part.data is not None]
    if len(constants) == len(parts):
        return Value.constant(np.concatenate(constants))
    first = parts[0]
    stack = op.temporary((len(parts), *first.shape), first.dtype)
    for index, part in enumerate(parts):
        op.copy(part, stack.view(first.shape, offset=index * first.nbytes))
    return stack


def _projection_fields(op: Op, layer: _LstmLayer) -> dict[str, Any]:
    """Returns what brings each of the eight weighted sums to Q3.12."""
    rounded = op.rounded
    matrices = layer.input_weights + layer.recurrent_weights
    pairs = []
    for source, weights in zip([layer.x] * GATES + [layer.hidden] * GATES, matrices, strict=True):
        if weights.quantization is not None and weights.quantization.scales.size > 1:
            op.fail(
                f"{weights} has a scale per channel, where {op.target.title} takes one per tensor"
            )
        real = rounded(scale_of(source) * scale_of(weights)) / _GATE_SUM_SCALE
        pairs.append(quantize_multiplier(real))
    multipliers, shifts = zip(*pairs, strict=True)
    if layer.x.dtype == INT16 and max(shifts) > _MAX_WIDE_SHIFT:
        op.fail("its scales give a multiplier that is too large for 16x8 arithmetic")
    return {
        "input_zero_point": zero_point_of(layer.x),
        "weight_zero_points": [zero_point_of(weights) for weights in matrices],
        "multipliers": multipliers,
        "shifts": shifts,
    }


def _update_fields(op: Op, layer: _LstmLayer, clip: float) -> dict[str, Any]:
    """Returns TK_LSTM_UPDATE_FIELDS. Like TFLM, they ignore the cell's zero point."""
    cell_scale = scale_of(layer.cell)
    # Before tanh, the cell's scale counts as the nearest power of two.
    power = round_half_away(f32(f32(math.log(cell_scale)) * f32(1 / f32(math.log(2)))))
    if power not in _CELL_POWERS:
        op.fail(f"the scale of {layer.cell} must be from 2**-43 to 2, found {cell_scale}")
    limit = int(min(clip / cell_scale, 32767)) if clip > 0 else None
    fields = {
        "hidden_zero_point": zero_point_of(layer.hidden),
        "cell_low": -32768 if limit is None else -limit,
        "cell_high": 32767 if limit is None else limit,
        "tanh_multiplier": 3 << max(power + 12, 0),
        "tanh_shift": max(-power - 12, 0),
    }
    for name, real in (
        ("kept", _GATE_SCALE),
        ("added", _GATE_SCALE**2 / cell_scale),
        ("hidden", _GATE_SCALE**2 / scale_of(layer.hidden)),
    ):
        fields[f"{name}_multiplier"], fields[f"{name}_shift"] = quantize_multiplier(real)
    return fields
