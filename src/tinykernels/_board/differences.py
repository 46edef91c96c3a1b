"""Nodes on which a board's library is known to differ from the reference kernels.

Each rule was read in the library's source, at the commits that docs/boards.md names.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._engine.graph import FLOAT32, INT8, INT16, INT32, DType, Network, Node, Tensor
from .arena import esp_nn
from .arena.cmsis_nn import runs_as_convolution, runs_as_one_row, runs_reversed
from .arena.structs import aligned
from .boards import Board
from .geometry import Convolution, dimension, operand, result, scale_count
from .problems import Problem, Severity

_ACTIVATION_RANGES = {1: (0.0, float("inf")), 2: (-1.0, 1.0), 3: (0.0, 6.0)}
_LSTM_PARAMETERS = (*range(1, 9), *range(12, 16))

_USE_INT8 = "Quantize to int8"
_SYMMETRIC = "Quantize symmetrically, as TensorFlow's own converter does"
_PER_TENSOR = "Set converter._experimental_disable_per_channel_quantization_for_dense_layers = True"
_UNGROUPED = "Use groups=1, or a DepthwiseConv2D"
_UPDATE_ESP_NN = "Update ESP-NN to a version with the fix for its"
_PAD_FIRST = "pad with ZeroPadding2D, and give the layer padding='valid'"


class _Rule(NamedTuple):
    ops: str
    applies: Callable[[Node], bool]
    says: str  # after the library's name
    remedy: str | None = None
    vectors: str | None = None  # the only instructions with which it holds
    # A warning is for rounding, or for what matters only to some ways of using the model.
    severity: Severity = "error"


def _reference_for(op: str) -> str:
    return f"Build with the reference kernel, tensorflow/lite/micro/kernels/{op}.cc"


def _is(dtype: DType, node: Node) -> bool:
    return result(node).dtype == dtype


def _is_int4(node: Node) -> bool:
    return operand(node, 1).special_type == "int4"


def _is_per_channel(node: Node) -> bool:
    return scale_count(operand(node, 1)) > 1


def _is_grouped(node: Node) -> bool:
    return dimension(operand(node, 0), 3) != dimension(operand(node, 1), 3)


def _lacks_bias(node: Node) -> bool:
    return not operand(node, 2).size


def _has_int16_offset(node: Node) -> bool:
    return _is(INT16, node) and any(
        tensor and tensor.dtype == INT16 and tensor.zero_point
        for tensor in (*node.inputs, *node.outputs)
    )


def _is_computed(*tensors: Tensor) -> bool:
    return any(tensor.size and tensor.data is None for tensor in tensors)


def _has_compressed_operand(node: Node) -> bool:
    return any(tensor and tensor.storage == "compressed" for tensor in node.inputs)


def _activation_clamps(node: Node) -> bool:
    """The converter usually gives an int8 output just the range that its activation leaves."""
    if not (bounds := _ACTIVATION_RANGES.get(node.options.get("fused_activation_function", 0))):
        return False
    if not _is(INT8, node):
        return True
    output = result(node)
    lowest, highest = (output.scale * (level - output.zero_point) for level in (-127.5, 126.5))
    return lowest < bounds[0] or highest > bounds[1]


def _mishandles_weight_offset(node: Node) -> bool:
    """The reference kernel takes it if it is per tensor. CMSIS-NN takes it on one of its paths."""
    weights = operand(node, 1)
    as_convolution = runs_as_convolution(result(node).rank, dimension(weights, -1))
    takes_it = _is(INT8, node) and not _is_int4(node) and not as_convolution
    return bool(weights.zero_point) and takes_it == _is_per_channel(node)


def _misplaces_row_end(node: Node) -> bool:
    """arm_convolve_1_x_n_s8 assumes that the first window past the end is so by one cell."""
    conv = Convolution.of(node)
    if not _is(INT8, node) or _is_int4(node) or not runs_as_one_row(conv):
        return False
    columns = conv.columns
    if columns.excess < 0:
        return True
    behind = columns.excess - columns.pad
    front_windows, end_windows = (-(-pad // columns.stride) for pad in (columns.pad, behind))
    if not behind or front_windows + end_windows > columns.outputs:
        return False
    return (behind - 1) % columns.stride != 0 or (behind > columns.pad and end_windows < behind)


def _is_irregular_transpose(node: Node) -> bool:
    """arm_transpose_conv_s8 sums into a rolling buffer, whose size fits the usual shapes only."""
    conv = Convolution.of(node)
    if not _is(INT8, node) or runs_reversed(conv):
        return False
    rows, columns = conv.rows, conv.columns
    height, width = ((a.size - 1) * a.stride + max(a.taps, a.stride) for a in (rows, columns))
    is_regular = rows.size * rows.stride <= rows.pad + rows.outputs <= height
    overflows = columns.stride > max(columns.taps, rows.stride)  # the buffer goes by the wrong one
    is_wide_enough = columns.pad + columns.outputs <= width
    return overflows or not (is_regular and is_wide_enough)


def _misplaces_rows(node: Node) -> bool:
    """arm_transpose_conv_s8 empties its rolling buffer by whole strides."""
    conv = Convolution.of(node)
    is_affected = _is(INT8, node) and not runs_reversed(conv) and conv.rows.pad % conv.rows.stride
    return bool(is_affected) and not _is_irregular_transpose(node)


def _on_esp_nn(rule: Callable[[Convolution], bool]) -> Callable[[Node], bool]:
    """ESP-NN leaves dilated and int4 convolutions, and other types, to the reference kernels."""

    def applies(node: Node) -> bool:
        conv = Convolution.of(node)
        return _is(INT8, node) and not (_is_int4(node) or conv.is_dilated) and rule(conv)

    return applies


def _drops_last_padding(conv: Convolution) -> bool:
    """The S3 pads both ends of an axis alike, though "same" may need one more cell behind."""
    rows, columns = conv.rows, conv.columns
    # Past a row's end lies the padding of the next row, if there is such padding and such a row.
    finds_padding = columns.pad > 0 and rows.excess < 2 * rows.pad
    is_short = rows.excess > 2 * rows.pad or (
        columns.excess > 2 * columns.pad and not finds_padding
    )
    return conv.is_padded and is_short and not esp_nn.gathers_windows(conv)


def _is_padded_on_one_axis(conv: Convolution) -> bool:
    return esp_nn.is_fast_depthwise(conv) and conv.rows.pad != conv.columns.pad


def _copies_more_than_a_strip(conv: Convolution) -> bool:
    """Without padding in front, the S3 copies the whole image, though it asks only for a strip."""
    return esp_nn.is_fast_depthwise(conv) and not conv.is_padded and esp_nn.asks_for_strip(conv)


def _pads_strips_wrongly(node: Node) -> bool:
    """The S3 fills the rows beyond a large image with the input's offset, and not with zero."""
    is_affected = _on_esp_nn(lambda conv: esp_nn.widens_in_strips(conv) and conv.rows.excess > 0)
    return is_affected(node) and operand(node, 0).zero_point != 0


def _has_unaligned_rows(node: Node) -> bool:
    """The S3's vector loads drop the low bits of an address."""
    depth = dimension(operand(node, 1), -1)
    return _is(INT8, node) and operand(node, 0).size > depth >= 8 and depth % 8 != 0


def _overflows_softmax_scratch(node: Node) -> bool:
    scores = operand(node, 0)
    return _is(INT8, node) and 4 * dimension(scores, -1) > aligned(4 * dimension(scores, 1))


_WIDE_BIAS = _Rule(
    "FULLY_CONNECTED",
    lambda node: _is(INT16, node) and operand(node, 2).dtype == INT32,
    "reads the int32 bias of a 16x8 layer as int64",
    "Leave converter._experimental_full_integer_quantization_bias_type unset",
)
_NO_BIAS = _Rule(
    "CONV_2D FULLY_CONNECTED",
    lambda node: _is(INT16, node) and _lacks_bias(node),
    "rounds a 16x8 layer without a bias differently",
    "Give the layer a bias",
    severity="warning",
)
_COMPRESSED = "reads compressed operands without expanding them"
_USE_DECODE = "Compress with a TFLM that inserts DECODE ops"

_REFUSALS = {
    "CMSIS-NN": [
        _Rule(
            "FULLY_CONNECTED",
            lambda node: _is_per_channel(node) and (_is(INT16, node) or _is_int4(node)),
            "it takes per-channel scales only with int8 inputs and weights",
            _PER_TENSOR,
        ),
        _Rule(
            "ADD BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED",
            _has_int16_offset,
            "the zero point of an int16 tensor must be 0",
            _SYMMETRIC,
        ),
        _Rule(
            "BATCH_MATMUL",
            lambda node: max(operand(node, 0).rank, operand(node, 1).rank) > 4,
            "its operands may have at most 4 axes",
            "Reshape them, so that the leading axes become one",
        ),
        _Rule(
            "UNIDIRECTIONAL_SEQUENCE_LSTM",
            lambda node: _is_computed(*(operand(node, index) for index in _LSTM_PARAMETERS)),
            "its weights and biases must be constants",
            _reference_for("unidirectional_sequence_lstm"),
        ),
        _Rule(
            "SVDF",
            lambda node: _is(INT8, node) and _is_computed(operand(node, 1)),
            "its feature weights must be constants",
            _reference_for("svdf"),
            vectors="MVE",
        ),
    ]
}

_DIFFERENCES = {
    "CMSIS-NN": [
        _Rule(
            "UNIDIRECTIONAL_SEQUENCE_LSTM",
            lambda node: not _is(FLOAT32, node),
            "forgets the state of an integer LSTM at each Invoke",
            _reference_for("unidirectional_sequence_lstm"),
            severity="warning",
        ),
        _Rule(
            "SVDF",
            lambda node: operand(node, 4).dtype == INT8 or operand(node, 4).zero_point != 0,
            "computes other values where the state is int8, or has a zero point",
            "Give the state the type int16 and the zero point 0",
        ),
        _Rule(
            "FULLY_CONNECTED",
            _mishandles_weight_offset,
            "treats the weights' zero point differently",
            _SYMMETRIC,
        ),
        _WIDE_BIAS,
        _NO_BIAS,
        _Rule(
            "CONV_2D",
            lambda node: _is(INT16, node) and _is_grouped(node),
            "ignores the groups of a 16x8 convolution",
            _UNGROUPED,
        ),
        _Rule(
            "CONV_2D",
            _misplaces_row_end,
            "gets outputs wrong where the strides of a 1D convolution do not fit its input",
            "Use padding='valid', on a length that the last window ends with",
            vectors="MVE",
        ),
        _Rule(
            "DEPTHWISE_CONV_2D",
            lambda node: _is_int4(node) and dimension(result(node), 0) > 1,
            "can compute other values from int4 weights in a batch of several",
            _USE_INT8,
            vectors="DSP",
        ),
        _Rule(
            "DEPTHWISE_CONV_2D",
            _is_int4,
            "can compute other values from int4 weights",
            _USE_INT8,
            "MVE",
        ),
        _Rule(
            "TRANSPOSE_CONV",
            _activation_clamps,
            "ignores the fused activation",
            _reference_for("transpose_conv"),
        ),
        _Rule(
            "TRANSPOSE_CONV",
            _misplaces_rows,
            "misplaces rows where the padding on top is no multiple of the stride",
            "Update CMSIS-NN to 4a8f5b5 of July 2026 or later (its pull request 233), "
            "or use a kernel_size of the stride or one more",
        ),
        _Rule(
            "TRANSPOSE_CONV",
            _is_irregular_transpose,
            "misplaces outputs with this filter size, stride and padding",
            "Use equal strides, and a kernel_size of the stride or one more",
        ),
        _Rule(
            "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV",
            _has_compressed_operand,
            _COMPRESSED,
            _USE_DECODE,
        ),
    ],
    "ESP-NN": [
        _Rule(
            "CONV_2D",
            _on_esp_nn(lambda conv: conv.depth != conv.filter_depth),
            "aborts on the groups of an int8 convolution or, built with NDEBUG, ignores the groups",
            _UNGROUPED,
        ),
        _Rule(
            "CONV_2D",
            _on_esp_nn(_drops_last_padding),
            "gets the last row or column wrong where the padding is uneven",
            f"{_UPDATE_ESP_NN} issue 31, or {_PAD_FIRST}",
            vectors="S3",
        ),
        _Rule(
            "DEPTHWISE_CONV_2D",
            _on_esp_nn(_is_padded_on_one_axis),
            "writes past its scratch buffer where a 3x3 filter is padded in front on one axis only",
            f"{_UPDATE_ESP_NN} issue 30 (pull request 37), or {_PAD_FIRST}",
            vectors="S3",
        ),
        _Rule(
            "DEPTHWISE_CONV_2D",
            _on_esp_nn(_copies_more_than_a_strip),
            "writes past its scratch buffer where a 3x3 filter strides over more than 40 KiB",
            "Use ESP-NN 1.1.2, or make the input of this layer smaller",
            vectors="S3",
        ),
        _Rule(
            "DEPTHWISE_CONV_2D",
            _pads_strips_wrongly,
            "pads the first and last rows with the wrong value, on an input of over 24 KiB",
            f"Use ESP-NN 1.1.2, or {_PAD_FIRST}",
            vectors="S3",
        ),
        _Rule(
            "FULLY_CONNECTED",
            _has_unaligned_rows,
            "misreads rows of the input that start at no multiple of 8 bytes",
            "Update ESP-NN to 1.2.6 or later (its issue 34), or give the input's last axis a "
            "length that is a multiple of 8",
            vectors="S3",
        ),
        _Rule(
            "CONV_2D DEPTHWISE_CONV_2D",
            lambda node: _is(INT8, node) and _lacks_bias(node) and not _is_int4(node),
            "crashes on an int8 convolution without a bias",
            "Give the layer a bias",
        ),
        _NO_BIAS,
        _WIDE_BIAS,
        _Rule(
            "FULLY_CONNECTED",
            lambda node: _is_per_channel(node) and (_is(INT16, node) or _is_int4(node)),
            "follows per-channel scales only with int8 inputs and weights",
            _PER_TENSOR,
        ),
        _Rule(
            "FULLY_CONNECTED",
            lambda node: _is_per_channel(node) and operand(node, 1).zero_point != 0,
            "treats the weights' zero point differently",
            _SYMMETRIC,
        ),
        _Rule(
            "SOFTMAX",
            _overflows_softmax_scratch,
            "sizes its scratch buffer by the second axis, and writes past it along the last",
            "Reshape the input to two axes first",
        ),
        _Rule(
            "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED",
            _has_compressed_operand,
            _COMPRESSED,
            _USE_DECODE,
        ),
    ],
}


def refusals_of(network: Network, board: Board) -> Iterator[Problem]:
    """Yields the nodes that the board's library does not load."""
    return _problems(network, _by_op(_REFUSALS, board), f"{board.library} refuses it:")


def differences(network: Network, board: Board) -> Iterator[Problem]:
    """Yields the nodes that the board's library loads, and then computes otherwise."""
    return _problems(network, _by_op(_DIFFERENCES, board), board.library)


def _problems(network: Network, rules: dict[str, list[_Rule]], subject: str) -> Iterator[Problem]:
    for number, graph in enumerate(network.graphs):
        for index, node in enumerate(graph.nodes):
            for rule in () if node.is_custom else rules.get(node.op, ()):
                if rule.applies(node):
                    message = f"{subject} {rule.says}"
                    yield Problem(rule.severity, number, index, node.op, message, rule.remedy)


def _by_op(table: dict[str, list[_Rule]], board: Board) -> dict[str, list[_Rule]]:
    rules: dict[str, list[_Rule]] = {}
    for rule in table.get(board.library, ()):
        for op in rule.ops.split() if rule.vectors in (None, board.vectors) else ():
            rules.setdefault(op, []).append(rule)
    return rules
