"""The faults of ESP-NN, and of TFLM's kernels that call it."""

from __future__ import annotations

from collections.abc import Callable

from ..._engine.graph import INT8, INT16, Node
from ..._engine.lowering.advice import PER_TENSOR
from ..arena import esp_nn
from ..arena.structs import aligned
from ..geometry import Convolution, dimension, operand
from ..rules import (
    GIVE_A_BIAS,
    SYMMETRIC,
    UNGROUPED,
    Rule,
    gives,
    is_int4,
    is_per_channel,
    lacks_bias,
)
from .common import COMPRESSED, EVERY_BOARD, NO_BIAS, WIDE_BIAS

PAD_FIRST = "pad in a layer of its own, and give this one padding='valid'"
_UPDATE_ESP_NN = "Update ESP-NN to a version with the fix for its"


def on_esp_nn(rule: Callable[[Convolution], bool]) -> Callable[[Node], bool]:
    # ESP-NN leaves dilated and int4 convolutions, and other types, to the reference kernels.

    def applies(node: Node) -> bool:
        conv = Convolution.of(node)
        return gives(INT8, node) and not (is_int4(node) or conv.is_dilated) and rule(conv)

    return applies


def reads_past_padding(conv: Convolution) -> bool:
    # The S3 pads both ends of an axis alike, though "same" may need one more cell behind.
    rows, columns = conv.rows, conv.columns
    # Past a row's end lies the padding of the next row, if there is such padding and such a row.
    finds_padding = columns.pad > 0 and rows.excess < 2 * rows.pad
    return rows.excess > 2 * rows.pad or (columns.excess > 2 * columns.pad and not finds_padding)


def _drops_last_padding(conv: Convolution) -> bool:
    return conv.is_padded and reads_past_padding(conv) and not esp_nn.gathers_windows(conv)


def _is_padded_on_one_axis(conv: Convolution) -> bool:
    return esp_nn.is_fast_depthwise(conv) and conv.rows.pad != conv.columns.pad


def _copies_more_than_a_strip(conv: Convolution) -> bool:
    # Without padding in front, the S3 copies the whole image, though it asks only for a strip.
    return esp_nn.is_fast_depthwise(conv) and not conv.is_padded and esp_nn.asks_for_strip(conv)


def _pads_strips_wrongly(node: Node) -> bool:
    # The S3 fills the rows beyond a large image with the input's offset, and not with zero.
    is_affected = on_esp_nn(lambda conv: esp_nn.widens_in_strips(conv) and conv.rows.excess > 0)
    return is_affected(node) and operand(node, 0).zero_point != 0


def _has_unaligned_rows(node: Node) -> bool:
    # The S3's vector loads drop the low bits of an address.
    depth = dimension(operand(node, 1), -1)
    return gives(INT8, node) and operand(node, 0).size > depth >= 8 and depth % 8 != 0


def _overflows_softmax_scratch(node: Node) -> bool:
    scores = operand(node, 0)
    return gives(INT8, node) and 4 * dimension(scores, -1) > aligned(4 * dimension(scores, 1))


RULES = (
    Rule(
        "CONV_2D",
        on_esp_nn(lambda conv: conv.depth != conv.filter_depth),
        "aborts on the groups of an int8 convolution or, built with NDEBUG, ignores the groups",
        UNGROUPED,
    ),
    Rule(
        "CONV_2D DEPTHWISE_CONV_2D",
        lambda node: gives(INT8, node) and lacks_bias(node) and not is_int4(node),
        "crashes on an int8 convolution without a bias",
        GIVE_A_BIAS,
    ),
    NO_BIAS,
    WIDE_BIAS,
    Rule(
        "SOFTMAX",
        _overflows_softmax_scratch,
        "sizes its scratch buffer by the second axis, and writes past it along the last",
        "Reshape the input to two axes first",
    ),
    COMPRESSED,
    *EVERY_BOARD,
)
# These came with the kernel for a FULLY_CONNECTED with a scale for each unit.
PER_CHANNEL_RULES = (
    Rule(
        "FULLY_CONNECTED",
        lambda node: is_per_channel(node) and (gives(INT16, node) or is_int4(node)),
        "follows per-channel scales only with int8 inputs and weights",
        PER_TENSOR,
    ),
    Rule(
        "FULLY_CONNECTED",
        lambda node: is_per_channel(node) and operand(node, 1).zero_point != 0,
        "treats the weights' zero point differently",
        SYMMETRIC,
    ),
)
UNALIGNED_ROWS = Rule(
    "FULLY_CONNECTED",
    _has_unaligned_rows,
    "misreads rows of the input that start at no multiple of 8 bytes",
    "Update ESP-NN to 1.2.6 or later (its issue 34), or give the input's last axis a "
    "length that is a multiple of 8",
)
# These are of version 1.2.3.
S3_RULES = (
    Rule(
        "CONV_2D",
        on_esp_nn(_drops_last_padding),
        "gets the last row or column wrong where the padding is uneven",
        f"{_UPDATE_ESP_NN} issue 31, or {PAD_FIRST}",
    ),
    Rule(
        "DEPTHWISE_CONV_2D",
        on_esp_nn(_is_padded_on_one_axis),
        "writes past its scratch buffer where a 3x3 filter is padded in front on one axis only",
        f"{_UPDATE_ESP_NN} issue 30 (pull request 37), or {PAD_FIRST}",
    ),
    Rule(
        "DEPTHWISE_CONV_2D",
        on_esp_nn(_copies_more_than_a_strip),
        "writes past its scratch buffer where a 3x3 filter strides over more than 40 KiB",
        "Use ESP-NN 1.1.2, or make the input of this layer smaller",
    ),
    Rule(
        "DEPTHWISE_CONV_2D",
        _pads_strips_wrongly,
        "pads the first and last rows with the wrong value, on an input of over 24 KiB",
        f"Use ESP-NN 1.1.2, or {PAD_FIRST}",
    ),
    UNALIGNED_ROWS,
)
