"""Cures for dense layers, convolutions and pools."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...._engine.graph import FLOAT32, INT8, INT16, INT32, INT64, Array, Node, Quantization, Tensor
from ...._engine.lowering.remedies import is_hybrid
from ...._engine.numerics.quantization import Activation, quantized_range
from ...._engine.ops.nn._weights import asks_for_int32_bias
from ...._engine.ops.nn._window import VALID, Axis
from ...._engine.ops.nn.tuned.transpose_conv import split_into_phases, taps_by_phase
from ...geometry import Convolution, KernelAxis, operand, result
from ...rules import is_int4, is_per_channel
from ..draft import Draft, activation_of, constant, with_length
from . import cure

_PLAIN_WINDOW = {
    "padding": VALID,
    "stride_h": 1,
    "stride_w": 1,
    "dilation_h_factor": 1,
    "dilation_w_factor": 1,
}
_MOST_MATRICES = 256
_CHANNEL_AXES = {"DEPTHWISE_CONV_2D": 3}


def _with_values(tensor: Tensor, values: Array, channels: Array | slice = slice(None)) -> Tensor:
    """Returns a constant like `tensor`, whose first axis has the scales of these channels."""
    quantization = tensor.quantization
    if quantization and quantization.scales.size > 1:
        quantization = Quantization.of(quantization.scales[channels], tensor.zero_point)
    new = constant(values, tensor.dtype, quantization)
    return replace(new, special_type=tensor.special_type)


def _is_symmetric(weights: Tensor) -> bool:
    return not (weights.quantization and weights.quantization.zero_points.any())


@cure("FULLY_CONNECTED", "one whose rows are padded to a multiple of 8")
def with_aligned_rows(draft: Draft, node: Node) -> Tensor | None:
    x, weights, y = operand(node, 0), operand(node, 1), result(node)
    if weights.data is None or weights.rank != 2 or x.dtype != INT8 or not _is_symmetric(weights):
        return None
    units, depth = weights.shape
    if is_per_channel(node) or (rows := x.size // depth) == 1 or not (missing := -depth % 8):
        return None
    margins = [[0, 0], [0, missing]]
    padded = draft.pad(draft.reshape(x, (rows, depth)), margins)
    inputs = [padded, _with_values(weights, np.pad(weights.data, margins)), *node.inputs[2:]]
    return draft.again(node, inputs, y.like((rows, units)))


@cure("FULLY_CONNECTED", "a 1x1 CONV_2D")
def dense_as_convolution(draft: Draft, node: Node) -> Tensor | None:
    x, weights, y = operand(node, 0), operand(node, 1), result(node)
    if (
        weights.data is None
        or weights.rank != 2
        or x.dtype == FLOAT32
        or not _is_symmetric(weights)
    ):
        return None
    if x.dtype == INT16 and (x.zero_point or y.zero_point):  # a convolution would ignore them
        return None
    units, depth = weights.shape
    rows = x.size // depth
    filters = _with_values(weights, weights.data.reshape(units, 1, 1, depth))
    inputs = [draft.reshape(x, (1, rows, 1, depth)), filters, *filter(None, node.inputs[2:])]
    shared = "fused_activation_function", "quantized_bias_type"
    options = _PLAIN_WINDOW | {name: node.options[name] for name in shared if name in node.options}
    return draft.add("CONV_2D", inputs, y.like((1, rows, 1, units)), **options)


@cure("CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV", "one with a bias of zeros")
def with_zero_bias(draft: Draft, node: Node) -> Tensor | None:
    x_at, bias_at = (2, 3) if node.op == "TRANSPOSE_CONV" else (0, 2)
    x, weights, y = operand(node, x_at), operand(node, 1), result(node)
    if node.input_at(bias_at) or is_hybrid(node):
        return None
    scales = weights.quantization and Quantization.of(weights.quantization.scales * x.scale)
    # The type of a 16x8 layer's bias decides how it rounds.
    is_narrow = node.op in ("CONV_2D", "FULLY_CONNECTED") and asks_for_int32_bias(node)
    dtype = (
        x.dtype if x.dtype == FLOAT32 else INT64 if x.dtype == INT16 and not is_narrow else INT32
    )
    bias = constant(np.zeros(y.shape[-1]), dtype, scales)
    return draft.again(node, [*node.inputs[:bias_at], bias], y.like())


@cure("CONV_2D", "one convolution for each group")
def ungrouped(draft: Draft, node: Node) -> Tensor | None:
    x, weights, bias, y = operand(node, 0), operand(node, 1), node.input_at(2), result(node)
    depth = weights.shape[3]
    if weights.data is None or (bias and bias.data is None) or depth == x.shape[3]:
        return None
    count, parts = y.shape[3] * depth // x.shape[3], []
    for group in range(x.shape[3] // depth):
        own = slice(group * count, (group + 1) * count)
        constants = [
            _with_values(t, t.data[own], own) for t in (weights, bias) if t and t.data is not None
        ]
        channels = draft.slice(x, 3, range(group * depth, (group + 1) * depth))
        parts.append(
            draft.again(node, [channels, *constants], y.like(with_length(y.shape, 3, count)))
        )
    return draft.join(parts, 3)


def _padded_first(draft: Draft, node: Node, to_whole_strides: bool) -> Tensor | None:
    """Gives the layer just the cells that its windows cover, or those up to the next stride."""
    x, conv = operand(node, 0), Convolution.of(node)
    if x.rank != 4 or (x.dtype == INT16 and x.zero_point):
        return None
    margins = [[0, 0] for _ in x.shape]
    for axis, along in (1, conv.rows), (2, conv.columns):
        end = along.reach(range(along.outputs)).stop + (along.stride - 1) * to_whole_strides
        x = draft.slice(x, axis, range(min(end, along.size)))
        margins[axis] = [along.pad, max(end - along.size, 0)]
    x = draft.pad(x, margins)
    return (
        draft.again(node, [x, *node.inputs[1:]], result(node).like(), padding=VALID)
        if draft.nodes
        else None
    )


@cure("CONV_2D DEPTHWISE_CONV_2D", "a PAD and a layer without padding")
def padded_exactly(draft: Draft, node: Node) -> Tensor | None:
    return _padded_first(draft, node, to_whole_strides=False)


@cure("CONV_2D DEPTHWISE_CONV_2D", "a PAD and a layer without padding")
def padded_to_whole_strides(draft: Draft, node: Node) -> Tensor | None:
    return _padded_first(draft, node, to_whole_strides=True)


@cure("TRANSPOSE_CONV", "a CONV_2D whose channels are interleaved")
def transposed_by_phases(draft: Draft, node: Node) -> Tensor | None:
    weights, x, bias, y = operand(node, 1), operand(node, 2), node.input_at(3), result(node)
    if weights.data is None or (bias and bias.data is None) or x.dtype != INT8:
        return None
    conv = Convolution.of(node)
    rows, columns = (split_into_phases(_as_axis(axis), True) for axis in (conv.rows, conv.columns))
    margins = [[0, 0] for _ in x.shape]
    for axis, split in (1, rows), (2, columns):
        along = split.groups[0].axis
        first, end = -along.before, along.outputs + along.taps - 1 - along.before
        x = draft.slice(x, axis, range(max(first, 0), min(end, along.size)))
        margins[axis] = [max(-first, 0), max(end - along.size, 0)]
    taps, (batches, _, _, channels) = taps_by_phase(weights.data, rows, columns), y.shape
    repeated = np.tile(np.arange(channels), rows.stride * columns.stride)
    constants = [_with_values(weights, taps.reshape(-1, *taps.shape[3:]), repeated)]
    constants += (
        [_with_values(bias, bias.data[repeated], repeated)]
        if bias and bias.data is not None
        else []
    )
    phases = y.like((batches, rows.periods, columns.periods, len(repeated)))
    options = _PLAIN_WINDOW | {"fused_activation_function": activation_of(node)}
    draft.add("CONV_2D", [draft.pad(x, margins), *constants], phases, **options)
    by_row = batches * rows.periods, columns.periods, rows.stride, columns.stride * channels
    whole = batches, rows.periods * rows.stride, columns.periods * columns.stride, channels
    image = draft.reshape(draft.transpose(draft.reshape(phases, by_row), (0, 2, 1, 3)), whole)
    return draft.slice(draft.slice(image, 1, rows.kept), 2, columns.kept)


def _as_axis(axis: KernelAxis) -> Axis:
    return Axis(axis.size, axis.outputs, axis.taps, axis.stride, before=axis.pad)


@cure("ADD TRANSPOSE_CONV", "the layer and then its activation")
def activation_apart(draft: Draft, node: Node) -> Tensor | None:
    y = result(node)
    if not Activation.NONE < activation_of(node) < Activation.TANH or y.dtype == FLOAT32:
        return None
    units = y if y.quantization else Tensor((), y.dtype, Quantization.of(1))
    low, high = quantized_range(activation_of(node), units)
    plain = draft.again(node, node.inputs, y.like(), fused_activation_function=0)
    return draft.clamp(plain, low, high)


@cure(
    "ADD CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED MUL SUB TRANSPOSE_CONV",
    "the layer and then the TANH that no runtime applies",
    is_exact=False,
)
def tanh_apart(draft: Draft, node: Node) -> Tensor | None:
    y = result(node)
    if activation_of(node) != Activation.TANH or y.dtype != FLOAT32:
        return None
    plain = draft.again(node, node.inputs, y.like(), fused_activation_function=0)
    return draft.add("TANH", [plain], y.like())


@cure("AVERAGE_POOL_2D DEPTHWISE_CONV_2D MAX_POOL_2D", "one node for each image")
def image_by_image(draft: Draft, node: Node) -> Tensor | None:
    x, y = operand(node, 0), result(node)
    if x.shape[0] == 1:
        return None
    images = (draft.slice(x, 0, range(k, k + 1)) for k in range(x.shape[0]))
    return draft.join(
        [draft.again(node, [i, *node.inputs[1:]], y.like((1, *y.shape[1:]))) for i in images], 0
    )


@cure("BATCH_MATMUL", "a FULLY_CONNECTED for each matrix")
def matmul_as_dense(draft: Draft, node: Node) -> Tensor | None:
    left, right, y = operand(node, 0), operand(node, 1), result(node)
    if is_hybrid(node) or math.prod(y.shape[:-2]) > _MOST_MATRICES:
        return None
    lefts, left_picks = _matrices(draft, left, node.options.get("adj_x", False), y)
    rights, right_picks = _matrices(draft, right, not node.options.get("adj_y"), y)
    if rights.shape[0] == 1:  # then one layer takes all the rows
        lefts, left_picks, right_picks = draft.reshape(lefts, (1, lefts.size)), [0], [0]
    parts = []
    for first, second in zip(left_picks, right_picks, strict=True):
        weights = draft.reshape(draft.slice(rights, 0, range(second, second + 1)), rights.shape[1:])
        if right.data is not None and right.quantization and right.quantization.scales.size > 1:
            turned = right.data if node.options.get("adj_y") else right.data.swapaxes(-1, -2)
            weights = _with_values(right, turned.reshape(rights.shape)[second].copy())
        inputs = [draft.slice(lefts, 0, range(first, first + 1)), weights, None]
        product = y.like((y.size // len(left_picks) // y.shape[-1], y.shape[-1]))
        parts.append(draft.add("FULLY_CONNECTED", inputs, product, fused_activation_function=0))
    return draft.join(parts, 0)


def _matrices(draft: Draft, x: Tensor, is_turned: bool, y: Tensor) -> tuple[Tensor, list[int]]:
    """Returns an operand as a stack of matrices, and which of them each product takes."""
    numbers = np.arange(math.prod(x.shape[:-2])).reshape(x.shape[:-2])
    stack = draft.reshape(x, (numbers.size, *x.shape[-2:]))
    picks = np.broadcast_to(numbers, y.shape[:-2]).ravel().tolist()
    return draft.transpose(stack, (0, 2, 1)) if is_turned else stack, picks


@cure("CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED", "one with its int4 weights stored as int8")
def with_int8_weights(draft: Draft, node: Node) -> Tensor | None:
    if not is_int4(node):
        return None
    weights = replace(operand(node, 1), special_type=None)
    return draft.again(node, [node.inputs[0], weights, *node.inputs[2:]], result(node).like())


@cure(
    "BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV",
    "one with float32 weights",
    is_exact=False,
)
def with_float_weights(draft: Draft, node: Node) -> Tensor | None:
    weights = operand(node, 1)
    if not is_hybrid(node) or weights.data is None or weights.quantization is None:
        return None
    axis = _CHANNEL_AXES.get(node.op, weights.quantization.axis)
    scales = weights.quantization.scales.reshape(with_length((1,) * weights.rank, axis, -1))
    reals = constant(weights.data.view(INT8) * scales, FLOAT32)
    return draft.again(node, [node.inputs[0], reals, *node.inputs[2:]], result(node).like())


@cure("Convolution2DTransposeBias", "a TRANSPOSE_CONV")
def as_builtin_transposed(draft: Draft, node: Node) -> Tensor:
    x, weights, bias = node.inputs
    inputs = [constant(result(node).shape), weights, x, bias]
    return draft.add("TRANSPOSE_CONV", inputs, result(node).like(), **node.options)


@cure("CONV_3D", "a sum of CONV_2D", is_exact=False)
def volume_by_slices(draft: Draft, node: Node) -> Tensor | None:
    x, weights, bias, y = operand(node, 0), operand(node, 1), node.input_at(2), result(node)
    if weights.data is None:
        return None
    taps, frames, options = len(weights.data), y.shape[1], node.options
    stride, dilation = options.get("stride_d", 1), options.get("dilation_d_factor", 1)
    missing = max((frames - 1) * stride + (taps - 1) * dilation + 1 - x.shape[1], 0)
    flat = draft.reshape(x, (*x.shape[:2], math.prod(x.shape[2:])))
    flat = draft.pad(flat, [[0, 0], [missing // 2, missing - missing // 2], [0, 0]])
    window, terms = {name: options.get(name, usual) for name, usual in _PLAIN_WINDOW.items()}, []
    for tap in range(taps):
        picked = draft.gather(flat, constant(tap * dilation + stride * np.arange(frames)), axis=1)
        images = draft.reshape(picked, (x.shape[0] * frames, *x.shape[2:]))
        inputs = [images, constant(weights.data[tap].transpose(3, 0, 1, 2), FLOAT32)]
        terms.append(
            draft.add("CONV_2D", inputs, y.like((images.shape[0], *y.shape[2:])), **window)
        )
    total = terms[0]
    for term in terms[1:]:
        total = draft.pairwise("ADD", total, term)
    last = [total, bias or constant(0, FLOAT32)]
    return draft.add("ADD", last, total.like(), fused_activation_function=activation_of(node))
