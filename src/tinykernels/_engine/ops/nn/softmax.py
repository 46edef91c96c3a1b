"""SOFTMAX, LOG_SOFTMAX and L2_NORMALIZATION: the ops that normalize along the last axis."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from ...graph import FLOAT32, INT8, INT16, INT32, Array, DType
from ...limits import MAX_RANK
from ...lowering import Op, Value, builtin, typed
from ...numerics.quantization import f32, quantize_multiplier, scale_of, zero_point_of
from ...program.declarations import compute
from ..elementwise._steps import require_symmetric

_Q5_ONE = 1 << 26
_SCALE_TOLERANCE = f32(0.001)


@builtin("SOFTMAX")
def softmax(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, FLOAT32, INT8, INT16)
    beta = f32(op.node.options.get("beta", 0.0))
    if x.dtype == FLOAT32:
        op.step("softmax_f32", **_rows(op, x, FLOAT32), beta=beta)
    elif x.dtype == INT16:
        _softmax_int16(op, x, beta)
    else:
        rows = _rows(op, x, INT8, INT16)
        if rows["output"].dtype == INT8:
            _check_output_quantization(op, 256, -128)
        else:
            _check_output_quantization(op, 65536, -32768, _SCALE_TOLERANCE)
        exps = _exps(op, _gap_scaling(op, x, beta))
        op.step(typed("softmax_i8_to", rows["output"].dtype), **rows, exps=exps)


def _softmax_int16(op: Op, x: Value, beta: float) -> None:
    rows = _rows(op, x, INT16)
    _check_output_quantization(op, 32768, 0, _SCALE_TOLERANCE)
    require_symmetric(op, x)
    multiplier, shift = quantize_multiplier(scale_of(x) * beta / (10 / 65535))
    op.step("softmax_i16", **rows, **_curves(), multiplier=multiplier, shift=shift)


@builtin("LOG_SOFTMAX")
def log_softmax(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, FLOAT32, INT8)
    rows = _rows(op, x, x.dtype)
    if x.dtype == FLOAT32:
        op.step("log_softmax_f32", **rows, beta=1.0)
        return
    _check_output_quantization(op, 16, 127)
    scaling = _gap_scaling(op, x, 1.0)
    multiplier, shift = quantize_multiplier((1 << 31 - scaling["shift"]) / scaling["multiplier"])
    op.step(
        "log_softmax_i8",
        **rows,
        **scaling,
        exps=_exps(op, scaling),
        inverse_multiplier=multiplier,
        inverse_shift=shift,
    )


@builtin("L2_NORMALIZATION")
def l2_normalization(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, FLOAT32, INT8)
    op.check_rank(x, 1, 4)
    if op.activation:
        op.fail(f"{op.target.title} takes no fused activation here; make it a node of its own")
    op.step(
        typed("l2_normalization", x.dtype),
        **_rows(op, x, x.dtype),
        input_zero_point=zero_point_of(x) if x.dtype == INT8 else 0,
    )


def _rows(op: Op, x: Value, *output_types: DType) -> dict[str, Any]:
    op.check_rank(x, 1, MAX_RANK)
    y = op.output(0, x.shape, *output_types)
    return {"input": x, "output": y, "rows": math.prod(x.shape[:-1]), "depth": x.shape[-1]}


def _check_output_quantization(op: Op, steps: int, zero_point: int, tolerance: float = 0) -> None:
    y = op.declared()
    if not abs(y.scale * steps - 1) <= tolerance or y.zero_point != zero_point:
        op.fail(
            f"{y} must have scale 1/{steps} and zero point {zero_point}, "
            f"found {y.scale} and {y.zero_point}"
        )


def _gap_scaling(op: Op, x: Value, beta: float) -> dict[str, int]:
    """Returns what takes an int8's gap from the largest of its row to Q5, and the widest gap that
    fits.
    """
    real = beta * scale_of(x) * _Q5_ONE
    if not real > 1:
        op.fail(f"beta times the scale of {x} must be above 2^-26, found {beta} * {x.scale}")
    multiplier, shift = quantize_multiplier(min(real, (1 << 31) - 1))
    return {"multiplier": multiplier, "shift": shift, "radius": 31 * _Q5_ONE >> shift}


def _exps(op: Op, scaling: dict[str, int]) -> Array:
    exps = np.empty(256, INT32)
    op.compute("softmax_exps", exps=exps, **scaling)
    return exps


@functools.cache
def _curves() -> dict[str, Any]:
    exps, reciprocals = np.empty((2, 513), INT16)
    compute("softmax_curves", exps=exps, reciprocals=reciprocals)
    return {"exps": exps, "reciprocals": reciprocals}
