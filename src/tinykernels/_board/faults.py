"""Where TFLM is stricter than tinykernels, and where both compute other than the model means.

Each rule looks at one node. Those in `BEFORE` need no more than the file, and the others
are for a node that has passed its op function. The rules follow each kernel's Prepare and Eval in
tensorflow/lite/micro/kernels.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .._engine.graph import FLOAT32, INT8, INT16, INT32, Array, Node, Shape, Tensor
from .._engine.lowering.advice import FEWER_AXES, UNROLL, Advice, Worded, leave_in_float, to_int8
from .._engine.numerics.quantization import Activation
from .._engine.tflite.schema import names
from .geometry import with_more_axes
from .op_facts import EXACT, PLACES, RANK, facts_of


class Effect(enum.Enum):
    """What TFLM does about a fault. The values begin a message."""

    REFUSES = "TFLM refuses it"
    FAILS = "TFLM's Invoke fails"
    MISCOMPUTES = "TFLM computes nonsense"
    RISKS = ""


class Fault(NamedTuple):
    effect: Effect
    reason: str
    remedy: Advice | None = None
    is_about_shapes: bool = False  # then the remedy depends on why the converter left them open
    is_kept: bool = False  # whether tinykernels gives the same wrong bits


class Lowered(NamedTuple):
    """A node, with what its op function has worked out."""

    node: Node
    operands: list[Array | None]  # for each input, its value if constants alone decide that
    shapes: list[Shape]  # those of the outputs as the inputs give them


_INTEGER_ONLY = ("SignalDelay", "SignalFramer", "SignalStacker", "SignalWindow")
_TYPE_OPTIONS = ("in_data_type", "out_data_type", "out_type", "output_type", "quantized_bias_type")
_MAX_AXES = 6
_MAX_JOINED = 10
_SAFE_SOFTMAX_DEPTH = 511
_TOLERATED_STEPS = 2  # of an output; rounding explains as much
_FIXED_OUTPUTS = {"LOGISTIC": (256, -128), "TANH": (128, 0), "L2_NORMALIZATION": (128, 0)}


def _computed_operands(node: Node) -> Iterator[Fault]:
    for index in facts_of(node).constants:
        tensor = node.input_at(index)
        if tensor is not None and tensor.data is None and not tensor.storage:
            reason = f"{tensor} is computed, and must be a constant in the file"
            yield Fault(Effect.REFUSES, reason, is_about_shapes=True)
            return


def _empty_outputs(node: Node) -> Iterator[Fault]:
    for tensor in node.outputs:
        if not tensor.size and tensor.shape != (0,):
            reason = f"the output {tensor} is empty, which it takes for a dynamic shape"
            yield Fault(Effect.REFUSES, reason, is_about_shapes=True)
            return


def _intermediates(node: Node) -> Iterator[Fault]:
    if tensor := next((tensor for tensor in node.intermediates if tensor.size), None):
        reason = f"it has no memory for the intermediate tensor {tensor}"
        yield Fault(Effect.REFUSES, reason, UNROLL)


def _missing_bias(node: Node) -> Iterator[Fault]:
    index = {"DEPTHWISE_CONV_2D": 2, "SVDF": 3}.get(node.op)
    if index is not None and index < len(node.inputs) and node.inputs[index] is None:
        yield Fault(
            Effect.REFUSES,
            "it crashes without a bias",
            Worded("Give the layer use_bias=True", "Give the layer bias=True"),
        )


def _float_signals(node: Node) -> Iterator[Fault]:
    x = node.inputs[0] if node.inputs else None
    if node.op in _INTEGER_ONLY and x is not None and x.dtype == FLOAT32:
        yield Fault(Effect.REFUSES, f"expected int16, found {x}", "Give it int16 samples")


def _odd_operands(node: Node) -> Iterator[Fault]:
    # Only edited files have these.
    first, second = (*node.inputs, None, None)[:2]
    if node.op == "TRANSPOSE" and second and second.rank != 1:
        yield Fault(Effect.REFUSES, f"expected a permutation of one axis, found {second}")
    elif node.op == "ASSIGN_VARIABLE" and first and first.size != 1:
        yield Fault(Effect.REFUSES, f"expected one variable, found {first}")
    elif node.op == "SignalDelay" and first and first.shape[-1:] == (0,):
        yield Fault(Effect.REFUSES, f"it crashes on the empty input {first}")
    elif node.op == "FULLY_CONNECTED" and second and not _scales_fit_their_axis(second):
        yield Fault(Effect.REFUSES, f"the scales of {second} do not fit the axis that they name")


def _unknown_types(node: Node) -> Iterator[Fault]:
    for option in () if node.is_custom else _TYPE_OPTIONS:
        if (code := node.options.get(option, 0)) not in names("TensorType"):
            yield Fault(Effect.REFUSES, f"its {option} is {code}, which is no type")


def _scales_fit_their_axis(tensor: Tensor) -> bool:
    if (q := tensor.quantization) is None or q.scales.size == 1:
        return True
    return 0 <= q.axis < tensor.rank and tensor.shape[q.axis] == q.scales.size


def _long_joins(node: Node) -> Iterator[Fault]:
    if node.op == "CONCATENATION" and len(node.inputs) > _MAX_JOINED:
        reason = f"it joins at most {_MAX_JOINED} tensors, found {len(node.inputs)}"
        remedy = f"Concatenate at most {_MAX_JOINED} at a time, and then the results"
        yield Fault(Effect.REFUSES, reason, remedy)


def _declared_shapes(lowered: Lowered) -> Iterator[Fault]:
    # Our op functions overlook axes of length 1.
    node, habits = lowered.node, facts_of(lowered.node).habits
    for tensor, shape in zip(node.outputs, lowered.shapes, strict=True):
        reason = f"its inputs and options give shape {list(shape)}, but the output is {tensor}"
        if (RANK in habits and tensor.rank != len(shape)) or (
            EXACT in habits and tensor.shape != shape
        ):
            yield Fault(Effect.REFUSES, reason, is_about_shapes=True)
        elif PLACES in habits and tensor.shape != shape and tensor.size > 1:
            yield Fault(Effect.MISCOMPUTES, reason, is_about_shapes=True)


def _requested_shapes(lowered: Lowered) -> Iterator[Fault]:
    node = lowered.node
    if node.op == "TRANSPOSE_CONV" and (wanted := lowered.operands[0]) is not None:
        y = node.outputs[0]
        if wanted.size == y.rank and tuple(wanted.ravel()[1:3]) != y.shape[1:3]:
            reason = f"it should give shape {wanted.tolist()}, but goes by the output {y}"
            yield Fault(Effect.MISCOMPUTES, reason, is_about_shapes=True)


def _changing_sizes(lowered: Lowered) -> Iterator[Fault]:
    """Finds a slice that changes size, as in a recurrent layer's loop."""
    node = lowered.node
    if node.op != "SLICE" or (x := node.inputs[0]) is None:
        return
    y, starts, sizes = node.outputs[0], *lowered.operands[1:]
    was_open = x.shape_signature or x.shape
    for axis, (before, after) in enumerate(zip(was_open, y.shape_signature or (), strict=False)):
        varies = sizes is None or (starts is None and sizes[axis] == -1)
        if varies and after == -1 != before:
            reason = f"the size of {y} changes as the model runs, but its memory does not"
            yield Fault(Effect.MISCOMPUTES, reason, is_about_shapes=True)
            return


def _ignored_options(lowered: Lowered) -> Iterator[Fault]:
    node = lowered.node
    if node.is_custom:
        return
    if node.options.get("new_axis_mask"):
        yield Fault(Effect.MISCOMPUTES, "it ignores new_axis_mask", "Add the axis with Reshape")
    if node.options.get("weights_format"):
        yield Fault(Effect.MISCOMPUTES, "it ignores that the weights are shuffled")
    activation = node.options.get("fused_activation_function", Activation.NONE)
    if node.op == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        if activation not in (Activation.NONE, Activation.TANH):
            to_tanh = Worded('Give the layer activation="tanh" or unroll=True', "Use tanh")
            yield Fault(Effect.MISCOMPUTES, "it ignores any activation but tanh", to_tanh)
    elif node.op != "SVDF" and activation:
        is_plain_sum = node.op == "ADD" and node.outputs[0].dtype == INT32
        if is_plain_sum or activation >= Activation.TANH:
            remedy = "Make the activation a node of its own"
            yield Fault(Effect.MISCOMPUTES, "it ignores the fused activation", remedy)


def _ignored_scales(lowered: Lowered) -> Iterator[Fault]:
    node = lowered.node
    index = {"BATCH_MATMUL": 1, "DEQUANTIZE": 0, "EMBEDDING_LOOKUP": 1}.get(node.op)
    x = None if index is None else node.inputs[index]
    if x and x.quantization and (node.op == "BATCH_MATMUL" or node.outputs[0].dtype == FLOAT32):
        scales = x.quantization.scales
        if (scales != scales[0]).any():
            reason = f"it takes the first of the {scales.size} scales of {x} for all"
            remedy = to_int8("Quantize these weights per tensor, or leave them in float32, or use")
            yield Fault(Effect.MISCOMPUTES, reason, remedy)


def _ignored_zero_points(lowered: Lowered) -> Iterator[Fault]:
    node = lowered.node
    if node.op in ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"):
        weights = node.inputs[1]
        q = weights.quantization if weights and weights.dtype == INT8 else None
        if q and q.zero_points.any() and (node.op != "FULLY_CONNECTED" or q.scales.size > 1):
            reason = f"it ignores the zero point of the weights {weights}"
            yield Fault(Effect.MISCOMPUTES, reason, "Quantize the weights symmetrically")
    elif node.op in ("ADD_N", "CUMSUM") and (x := node.inputs[0]) and _has_zero_point(x):
        reason = f"its sum starts from a wrong zero, since {x} has zero point {x.zero_point}"
        yield Fault(Effect.MISCOMPUTES, reason, leave_in_float(node.op))
    elif _fills_with_zero_bytes(lowered) and _has_zero_point(y := node.outputs[0]):
        reason = f"it fills {y} with zero bytes, though its zero point is {y.zero_point}"
        yield Fault(Effect.MISCOMPUTES, reason, leave_in_float(node.op))


def _has_zero_point(tensor: Tensor) -> bool:
    return tensor.dtype in (INT8, INT16) and tensor.zero_point != 0


def _fills_with_zero_bytes(lowered: Lowered) -> bool:
    node = lowered.node
    if node.op == "SPACE_TO_BATCH_ND" or (node.op == "PAD" and node.outputs[0].dtype == INT16):
        return (margins := lowered.operands[-1]) is None or bool(margins.any())
    return node.op == "ZEROS_LIKE"


def _ignored_output_quantization(lowered: Lowered) -> Iterator[Fault]:
    node = lowered.node
    if not (node.inputs and node.outputs and (x := node.inputs[0])):
        return
    y = node.outputs[0]
    if y.dtype not in (INT8, INT16) or not (x.scale and y.scale):
        return
    limits = np.iinfo(y.dtype)
    if node.op in _FIXED_OUTPUTS and y.dtype == INT8:
        scale, zero_point = 1 / _FIXED_OUTPUTS[node.op][0], _FIXED_OUTPUTS[node.op][1]
        stored = [limits.min, limits.max]
    elif node.op == "RELU6":
        scale, zero_point = x.scale, x.zero_point
        stored = [zero_point, min(zero_point + round(6 / scale), limits.max)]
    else:
        return
    right = [(value - zero_point) * scale / y.scale + y.zero_point for value in stored]
    if np.abs(np.clip(right, limits.min, limits.max) - stored).max() > _TOLERATED_STEPS:
        reason = (
            f"it writes values of scale {scale:.6g} and zero point {zero_point}, "
            f"but {y} has {y.scale:.6g} and {y.zero_point}"
        )
        yield Fault(Effect.MISCOMPUTES, reason, leave_in_float(node.op))


def _unscaled_comparison(lowered: Lowered) -> Iterator[Fault]:
    node = lowered.node
    if node.op == "GREATER" and (x := node.inputs[0]) and x.dtype == INT16:
        reason = "it never sets the multipliers with which it compares int16"
        yield Fault(Effect.MISCOMPUTES, reason, leave_in_float(node.op))


def _many_axes(lowered: Lowered) -> Iterator[Fault]:
    node = lowered.node
    if node.op == "PRELU" and (y := node.outputs[0]).dtype == FLOAT32 and y.rank > 4:
        yield Fault(Effect.FAILS, f"expected at most 4 axes, found {y}", FEWER_AXES)
    elif node.op != "RESHAPE" and (tensor := with_more_axes(_MAX_AXES, node)):
        reason = f"it has room for the shape of at most {_MAX_AXES} axes, found {tensor}"
        yield Fault(Effect.MISCOMPUTES, reason, FEWER_AXES)


def _wide_softmax(lowered: Lowered) -> Iterator[Fault]:
    node = lowered.node
    is_int8 = node.op == "SOFTMAX" and node.outputs[0].dtype == INT8
    if is_int8 and (depth := lowered.shapes[0][-1]) > _SAFE_SOFTMAX_DEPTH:
        reason = f"TFLM aborts if more than about 512 of its {depth} classes are near the top"
        yield Fault(Effect.RISKS, reason, "Leave the softmax out, and take the largest logit")


BEFORE: tuple[Callable[[Node], Iterator[Fault]], ...] = (
    _computed_operands,
    _empty_outputs,
    _intermediates,
    _missing_bias,
    _float_signals,
    _odd_operands,
    _unknown_types,
    _long_joins,
)
# These find the quirks that tinykernels keeps, since it computes TFLM's bits.
KEPT: tuple[Callable[[Lowered], Iterator[Fault]], ...] = (
    _requested_shapes,
    _ignored_options,
    _ignored_scales,
    _ignored_zero_points,
    _ignored_output_quantization,
    _unscaled_comparison,
)
AFTER: tuple[Callable[[Lowered], Iterator[Fault]], ...] = (
    _declared_shapes,
    _changing_sizes,
    _many_axes,
    _wide_softmax,
)
