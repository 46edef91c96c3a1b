"""Cures that compute a node in another type."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...._engine.graph import (
    BOOL,
    FLOAT32,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    Node,
    Quantization,
    Tensor,
)
from ...._engine.numerics.quantization import quantized_range
from ...geometry import Convolution, operand, result
from ..draft import Draft, activation_of, constant, in_int8
from . import ANY_OP, cure

_MOST_AVERAGED = 256  # int16 values, whose mean float32 still rounds rightly
_LARGEST_EXACT_SUM = 1 << 24  # in float32
_CHANNEL_AXES = {"CONV_2D": 0, "DEPTHWISE_CONV_2D": 3, "FULLY_CONNECTED": None}
_MOVES = (
    "BATCH_TO_SPACE_ND DEPTH_TO_SPACE GATHER MAX_POOL_2D MIRROR_PAD PAD RESIZE_NEAREST_NEIGHBOR "
    "SLICE SPACE_TO_BATCH_ND SPACE_TO_DEPTH STRIDED_SLICE TRANSPOSE"
)


@cure(ANY_OP, "one with int32 constants")
def with_narrow_constants(draft: Draft, node: Node) -> list[Tensor] | None:
    """These are indices, axes and margins. A bias has a scale, and keeps its type."""
    narrow = {
        tensor: constant(tensor.data)
        for tensor in node.inputs[1:]
        if tensor and tensor.data is not None and tensor.dtype == INT64 and not tensor.quantization
        if np.array_equal(tensor.data, tensor.data.astype(INT32))
    }
    if not narrow or result(node).dtype == INT64:
        return None
    outputs = [tensor.like() for tensor in node.outputs]
    inputs = [tensor and narrow.get(tensor, tensor) for tensor in node.inputs]
    draft.nodes.append(replace(node, inputs=inputs, outputs=outputs))
    return outputs


@cure("AVERAGE_POOL_2D MAX_POOL_2D MAXIMUM MINIMUM TRANSPOSE", "the same op on floats")
def int16_through_floats(draft: Draft, node: Node) -> Tensor | None:
    """float32 holds every int16 exactly, and QUANTIZE rounds as an integer average does."""
    y = result(node)
    if y.dtype != INT16 or activation_of(node):
        return None
    if node.op == "AVERAGE_POOL_2D" and Convolution.of(node).taps > _MOST_AVERAGED:
        return None
    inputs = [draft.cast(t, FLOAT32) if t and t.dtype == INT16 else t for t in node.inputs]
    reals = draft.again(node, inputs, Tensor(y.shape, FLOAT32))
    return draft.copy(
        draft.add("QUANTIZE", [reals], Tensor(y.shape, INT16, Quantization.of(1))), y.like()
    )


@cure(f"{_MOVES} CONCATENATION FILL PACK SELECT_V2 SPLIT UNPACK", "the same op on floats")
def bools_through_floats(draft: Draft, node: Node) -> list[Tensor] | None:
    if result(node).dtype != BOOL:
        return None
    inputs = [draft.cast(t, FLOAT32) if t and t.dtype == BOOL else t for t in node.inputs]
    if node.op == "SELECT_V2":
        inputs[0] = node.inputs[0]
    reals = [Tensor(tensor.shape, FLOAT32) for tensor in node.outputs]
    draft.nodes.append(replace(node, inputs=inputs, outputs=reals))
    return [draft.cast(tensor, BOOL) for tensor in reals]


@cure("CAST", "a DEQUANTIZE")
def cast_from_uint8(draft: Draft, node: Node) -> Tensor | None:
    x, y = operand(node, 0), result(node)
    if x.dtype != UINT8 or y.dtype == UINT8:
        return None
    units = draft.copy(x, Tensor(x.shape, UINT8, Quantization.of(1)))
    reals = draft.add("DEQUANTIZE", [units], Tensor(x.shape, FLOAT32))
    return reals if y.dtype == FLOAT32 else draft.cast(draft.cast(reals, INT32), y.dtype)


@cure("MUL", "an int32 MUL and a QUANTIZE")
def int16_product(draft: Draft, node: Node) -> Tensor | None:
    left, right, y = operand(node, 0), operand(node, 1), result(node)
    if y.dtype != INT16 or activation_of(node):
        return None
    product = draft.pairwise("MUL", draft.cast(left, INT32), draft.cast(right, INT32))
    return draft.requantize(product, left.scale * right.scale / y.scale, y)


@cure("FULLY_CONNECTED", "an exact product of floats, and a QUANTIZE")
def int8_product_in_floats(draft: Draft, node: Node) -> Tensor | None:
    """This serves weights with a zero point, as when they are another layer's output."""
    x, weights, bias, y = operand(node, 0), operand(node, 1), node.input_at(2), result(node)
    if {x.dtype, weights.dtype, y.dtype} != {INT8} or not weights.zero_point:
        return None
    if (
        (bias and bias.data is None)
        or not weights.quantization
        or weights.quantization.scales[1:].size
    ):
        return None
    offsets = bias.data if bias and bias.data is not None else np.zeros(y.shape[-1])
    products = (128 + abs(x.zero_point)) * (128 + abs(weights.zero_point)) * weights.shape[-1]
    if products + np.abs(offsets.astype(INT64)).max() > _LARGEST_EXACT_SUM:
        return None
    centred = [draft.pairwise("ADD", draft.cast(t, FLOAT32), -t.zero_point) for t in (x, weights)]
    inputs = [*centred, constant(offsets, FLOAT32)]
    sums = draft.again(node, inputs, Tensor(y.shape, FLOAT32), fused_activation_function=0)
    scaled = draft.requantize(draft.cast(sums, INT32), x.scale * weights.scale / y.scale, y)
    return (
        draft.clamp(scaled, *quantized_range(activation_of(node), y))
        if activation_of(node)
        else scaled
    )


@cure("TFLite_Detection_PostProcess", "one behind DEQUANTIZE nodes")
def detection_in_floats(draft: Draft, node: Node) -> list[Tensor]:
    outputs = [tensor.like() for tensor in node.outputs]
    draft.nodes.append(replace(node, inputs=_dequantized(draft, node), outputs=outputs))
    return outputs


def _dequantized(draft: Draft, node: Node) -> list[Tensor | None]:
    return [
        draft.add("DEQUANTIZE", [t], Tensor(t.shape, FLOAT32)) if t and t.quantization else t
        for t in node.inputs
    ]


@cure(_MOVES, "the same op on int8")
def moved_as_int8(draft: Draft, node: Node) -> Tensor | list[Tensor] | None:
    x, y = operand(node, 0), result(node)
    return as_int8(draft, node) if (x.scale, x.zero_point) == (y.scale, y.zero_point) else None


@cure(ANY_OP, "the same op on int8", is_exact=False)
def as_int8(draft: Draft, node: Node) -> Tensor | None:
    y = result(node)
    if len(node.outputs) != 1 or y.dtype != UINT8 or not y.quantization or node.op == "QUANTIZE":
        return None
    inputs = list(node.inputs)
    if node.op in _CHANNEL_AXES and operand(node, 1).data is not None:
        inputs[1:] = _symmetric_weights_and_bias(node)
    inputs = [
        draft.add("QUANTIZE", [t], in_int8(t)) if t and t.dtype == UINT8 else t for t in inputs
    ]
    return draft.add("QUANTIZE", [draft.again(node, inputs, in_int8(y))], y.like())


def _symmetric_weights_and_bias(node: Node) -> list[Tensor | None]:
    """An int8 layer has no zero point for its weights, so they are rounded anew."""
    x, weights, bias, axis = *(operand(node, k) for k in range(3)), _CHANNEL_AXES[node.op]
    steps = np.subtract(np.asarray(weights.data), weights.zero_point, dtype=np.float64)
    others = tuple(k for k in range(weights.rank) if k != axis)
    # A channel that fits int8 as it is loses nothing.
    factors = np.maximum(np.abs(steps).max(others, keepdims=True) / 127, 1)
    scales = weights.scale * factors.ravel()
    rounded = constant(np.rint(steps / factors), INT8, Quantization.of(scales, 0, axis or 0))
    offsets = np.zeros(result(node).shape[-1]) if bias.data is None else bias.data
    return [
        rounded,
        constant(np.rint(offsets / factors.ravel()), INT32, Quantization.of(scales * x.scale)),
    ]


@cure(ANY_OP, "the same op in float32", is_exact=False)
def in_float(draft: Draft, node: Node) -> Tensor | None:
    y = result(node)
    if len(node.outputs) != 1 or not operand(node, 0).quantization or "QUANTIZE" in node.op:
        return None
    reals = draft.again(
        node, _dequantized(draft, node), Tensor(y.shape, FLOAT32 if y.quantization else y.dtype)
    )
    return draft.add("QUANTIZE", [reals], y.like()) if y.quantization else reals
