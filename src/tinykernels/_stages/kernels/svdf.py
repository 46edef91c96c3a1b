"""SVDF."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._engine.graph import (
    FLOAT16,
    FLOAT32,
    INT8,
    INT16,
    INT32,
    Array,
    Node,
    Quantization,
    Shape,
    Tensor,
)
from ..._engine.runtime.arguments import as_array, as_float, as_integer, as_typed_array
from ..._native.float_mode import default_float_mode
from .activations import ActivationName, activation_code
from .base import StreamKernel

_QUANTIZED = ("input", "weights_feature", "weights_time", "state", "output")


class SVDF(StreamKernel):
    """A bank of filters, each the product of a filter over features and a filter over time.

    `weights_feature` is [filters, inputs], `weights_time` is [filters, memory] with the oldest
    first, and `bias` is [filters // rank]. They are copied. The input is [batch, inputs] or
    [inputs], and each row of a batch is a stream of its own.

    Everything has one dtype, float32 or float16, except in TFLM's integer form. There the input,
    `weights_feature` and output are int8, `weights_time` and the state are int16 or int8, the bias
    is int32, and there is no activation. `quantization` then maps each of "input",
    "weights_feature", "weights_time", "state" and "output" to a scale or a (scale, zero point).
    """

    __module__ = "tinykernels"  # the name that pickles hold

    def __init__(
        self,
        weights_feature: Any,
        weights_time: Any,
        bias: Any = None,
        *,
        rank: int = 1,
        activation: ActivationName | None = None,
        quantization: Mapping[str, float | tuple[float, int]] | None = None,
    ) -> None:
        feature, time, bias = _copied_weights(weights_feature, weights_time, bias)
        self._activation = activation_code(activation)
        if feature.dtype != INT8 and quantization is not None:
            raise ValueError(f"quantization is for int8 weights_feature, found {feature.dtype}")
        if feature.dtype == INT8 and activation is not None:
            raise ValueError(
                "TFLM's integer SVDF applies no activation, so activation must be None, "
                f"found {activation!r}"
            )
        self._quantization = _checked_quantization(quantization) if feature.dtype == INT8 else {}
        super().__init__(
            Tensor(feature.shape[1:], feature.dtype),
            weights_feature=feature,
            weights_time=time,
            bias=bias,
            rank=as_integer(rank, "rank"),
            activation=activation and str(activation),
            quantization=self._quantization or None,
        )

    def get_nnapi_state(self) -> Array:
        """Returns the state as NNAPI's state tensor: [batch, filters * memory], as `weights_time`'s
        dtype.

        Each filter has its last memory - 1 features, oldest first, and then an empty slot. Before
        the first call, the batch is 1.
        """
        time = self._given["weights_time"]
        if not (pieces := self._read_state()):
            return self._empty_state(1).reshape(1, time.size)
        ours = pieces[-1]
        theirs = self._empty_state(len(ours))
        theirs[..., :-1] = ours.reshape(theirs.shape)[..., 1:]
        return theirs.reshape(ours.shape)

    def set_nnapi_state(self, state: Any) -> None:
        """Continues from NNAPI's state tensor, whose first axis sets the batch."""
        feature, time = self._given["weights_feature"], self._given["weights_time"]
        theirs = as_typed_array(state, time.dtype, "the state")
        if theirs.ndim != 2 or theirs.shape[1] != time.size:
            raise ValueError(
                f"the state must have shape [batch, {time.size}], found {list(theirs.shape)}"
            )
        # NNAPI has dropped the oldest feature, which no later call reads.
        ours = self._empty_state(len(theirs))
        ours[..., 1:] = theirs.reshape(ours.shape)[..., :-1]
        program, instance = self._prepare((len(ours), feature.shape[1]), feature.dtype)
        self._continue_from(program, instance, [ours])

    def _empty_state(self, batch: int) -> Array:
        time = self._given["weights_time"]
        start = self._quantization["state"][1] if time.dtype == INT8 else 0
        return np.full((batch, *time.shape), start, time.dtype)

    def _node(self, x: Tensor) -> Node:
        feature, time = self._given["weights_feature"], self._given["weights_time"]
        if x.dtype != feature.dtype:
            raise TypeError(f"the input must be {feature.dtype}, found {x.dtype}")
        batch = x.shape[0] if x.rank == 2 else 1
        state = Tensor((batch, time.size), time.dtype, name="state", is_variable=True)
        y = Tensor((), x.dtype, name="output", infer_shape=True)
        weights = [self._constant(name) for name in ("weights_feature", "weights_time", "bias")]
        for name, tensor in zip(_QUANTIZED, (x, *weights[:2], state, y), strict=True):
            if tensor is not None and name in self._quantization:
                tensor.quantization = Quantization.of(*self._quantization[name])
        options = {"rank": self._given["rank"], "fused_activation_function": self._activation}
        return Node("tk.SVDF", [x, *weights, state], [y], options)

    def _constant(self, name: str) -> Tensor | None:
        data = self._given[name]
        return None if data is None else Tensor(data.shape, data.dtype, data=data, name=name)

    def _stream_shape(self, shape: Shape) -> Shape:
        return (1, *shape) if len(shape) == 1 else shape


def _copied_weights(feature: Any, time: Any, bias: Any) -> tuple[Array, Array, Array | None]:
    feature = as_array(feature, "weights_feature").copy()
    time = as_array(time, "weights_time").copy()
    if feature.dtype not in (FLOAT32, FLOAT16, INT8):
        raise TypeError(f"weights_feature must be float32, float16 or int8, found {feature.dtype}")
    time_types = (INT16, INT8) if feature.dtype == INT8 else (feature.dtype,)
    if time.dtype not in time_types:
        raise TypeError(
            f"with {feature.dtype} weights_feature, weights_time must be "
            f"{' or '.join(map(str, time_types))}, found {time.dtype}"
        )
    if bias is not None:
        bias_type = INT32 if feature.dtype == INT8 else feature.dtype
        bias = as_typed_array(bias, bias_type, "bias").copy()
    if feature.ndim != 2:
        raise ValueError(
            f"weights_feature must have shape [filters, inputs], found {list(feature.shape)}"
        )
    return feature, time, bias


def _checked_quantization(given: Any) -> dict[str, tuple[float, int]]:
    """Returns it in one order and with float32 scales, since saved state depends on its text."""
    expected = (
        f"int8 weights need quantization: a mapping from each of {', '.join(map(repr, _QUANTIZED))}"
        " to a scale or a (scale, zero point)"
    )
    if not isinstance(given, Mapping):
        raise (ValueError if given is None else TypeError)(f"{expected}. Found {given!r}")
    if given.keys() != set(_QUANTIZED):
        raise ValueError(f"{expected}. Found the keys {list(given)}")
    return {name: _scale_and_zero_point(name, given[name]) for name in _QUANTIZED}


@default_float_mode()
def _scale_and_zero_point(name: str, given: Any) -> tuple[float, int]:
    label = f"quantization[{name!r}]"
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    scale, zero_point = given if is_pair else (given, 0)
    if not isinstance(scale, numbers.Real):
        raise TypeError(f"{label} must be a scale or a (scale, zero point), found {given!r}")
    with np.errstate(all="ignore"):
        rounded = float(np.float32(as_float(scale)))
    if not 0 < rounded < math.inf:
        raise ValueError(f"the scale of {label} must be a positive float32, found {scale}")
    zero_point = as_integer(zero_point, f"the zero point of {label}")
    if name.startswith("weights") and zero_point:
        raise ValueError(f"the zero point of {label} must be 0, found {zero_point}")
    if not -32768 <= zero_point <= 32767:
        raise ValueError(f"the zero point of {label} is {zero_point}, outside its type")
    return rounded, zero_point
