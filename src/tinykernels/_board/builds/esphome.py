"""ESPHome's micro_wake_word on an ESP32-S3, with the TFLM and the ESP-NN that it pins.

Follows esphome/components/micro_wake_word/streaming_model.cpp, and ESP-NN's src/convolution.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._engine.graph import INT8, UINT8, Network
from ..._engine.lowering.advice import Worded
from ..arena import esp_nn, reference
from ..arena.requests import Kernels, Requests
from ..arena.structs import aligned
from ..geometry import Convolution, operand
from ..libraries import older_tflm
from ..libraries.cmsis_nn import PER_CHANNEL_ONLY_INT8
from ..libraries.esp_nn import PAD_FIRST, RULES, UNALIGNED_ROWS, on_esp_nn, reads_past_padding
from ..op_facts import OPS
from ..problems import Problem
from ..rules import GIVE_A_BIAS, SYMMETRIC, Harm, Rule, always, gives, lacks_bias
from ..variables import variable_names
from .esp32 import BOARD as ESP32

_REGISTERED = (
    "ADD ASSIGN_VARIABLE AVERAGE_POOL_2D CALL_ONCE CONCATENATION CONV_2D DEPTHWISE_CONV_2D "
    "FULLY_CONNECTED LOGISTIC MAX_POOL_2D MEAN MUL PACK PAD QUANTIZE READ_VARIABLE RESHAPE SPLIT_V "
    "STRIDED_SLICE VAR_HANDLE"
)
_MOST_VARIABLES = 20
_FEATURES = 40
_KERNELS = Kernels()


def _depthwise_bytes(conv: Convolution) -> int:
    """Returns the scratch that ESP-NN 1.1.2 asks for."""
    if esp_nn.is_fast_depthwise(conv):
        height, width = esp_nn.padded_size(conv)
        return conv.depth * (9 + (height * width if esp_nn.needs_copy(conv) else 0)) + 16
    return _widened_bytes(conv) + 16 if _widens(conv) else 32


def _widened_bytes(conv: Convolution) -> int:
    return 2 * (conv.taps * conv.output_depth + conv.rows.size * conv.columns.size * conv.depth)


def _widens(conv: Convolution) -> bool:
    """Tells whether a DEPTHWISE_CONV_2D copies its weights and its image as int16."""
    if conv.depth != conv.output_depth:
        return conv.depth > 0 and conv.output_depth % (4 * conv.depth) == 0
    is_fast = conv.depth % 16 == 0 and conv.rows.pad == conv.columns.pad
    return conv.rows.taps == conv.columns.taps == 3 and conv.depth % 8 == 0 and not is_fast


def _overruns_scratch(conv: Convolution) -> bool:
    # The gap that aligns the image is counted in bytes, but left in int16.
    gap = 2 * (16 - conv.taps * conv.output_depth % 16)
    return _widens(conv) and _widened_bytes(conv) + gap > aligned(_depthwise_bytes(conv))


def _conv_bytes(conv: Convolution) -> int:
    if esp_nn.is_pointwise(conv):
        return esp_nn.pointwise_bytes(conv) + 32
    rows, columns = conv.rows, conv.columns
    pixels = (rows.size + 2 * rows.pad) * (columns.size + 2 * columns.pad) if conv.is_padded else 0
    return pixels * conv.depth + (conv.taps * aligned(conv.depth) + 4) * conv.output_depth + 32


@_KERNELS.of("CONV_2D DEPTHWISE_CONV_2D")
def _convolution(ask: Requests) -> None:
    esp_nn.convolution(ask)
    if ask.input(0).dtype == INT8:
        size_of = _conv_bytes if ask.node.op == "CONV_2D" else _depthwise_bytes
        ask.scratch.append(size_of(Convolution.of(ask.node)))


def _takes_features(network: Network) -> bool:
    return any(
        (t.dtype, t.rank, t.shape[::2]) == (INT8, 3, (1, _FEATURES))
        for t in network.graphs[0].inputs[:1]
    )


def _is_wake_word(network: Network) -> bool:
    return _takes_features(network) and [t.size for t in network.graphs[0].outputs] == [1]


def _ports_and_variables(network: Network) -> Iterator[Problem]:
    def refusal(reason: str, remedy: str) -> Problem:
        return Problem("error", None, None, None, f"ESPHome refuses it: {reason}", remedy)

    main, advice = network.graphs[0], "Train and convert it with microWakeWord"
    taken, given = next(iter(main.inputs), None), next(iter(main.outputs), None)
    if not _takes_features(network):
        yield refusal(f"its input must be int8[1, n, {_FEATURES}], found {taken}", advice)
    if not (given and (given.dtype, given.shape) == (UINT8, (1, 1))):
        yield refusal(f"its output must be uint8[1, 1], found {given}", advice)
    if (count := len(variable_names(network))) > _MOST_VARIABLES:
        reason = f"it has room for {_MOST_VARIABLES} variables, found {count}"
        yield refusal(reason, "Use fewer streaming layers")


_UNREGISTERED = Rule(
    " ".join(OPS.keys() - {*_REGISTERED.split(), "DEQUANTIZE"}),
    always,
    "it registers 20 fixed ops, and not this one",
    f"Build the model from {', '.join(_REGISTERED.split())}",
    Harm.REFUSED,
)
FIRMWARE_RULES = (
    _UNREGISTERED,
    _UNREGISTERED._replace(
        ops="DEQUANTIZE",
        remedy=Worded(
            "Keep the variables in int8: converter._experimental_variable_quantization = True",
            "Quantize every op to int8",
        ),
    ),
)
LIBRARY_RULES = (
    *RULES,
    *older_tflm.RULES,
    *older_tflm.TRANSPOSED_RULES,
    PER_CHANNEL_ONLY_INT8,
    older_tflm.PER_CHANNEL_DENSE._replace(
        applies=lambda node: older_tflm.PER_CHANNEL_DENSE.applies(node) and gives(INT8, node)
    ),
    UNALIGNED_ROWS._replace(remedy="Give the input's last axis a length that is a multiple of 8"),
    Rule(
        "FULLY_CONNECTED",
        lambda node: operand(node, 1).zero_point != 0,
        "it aborts on weights with a zero point",
        SYMMETRIC,
        Harm.REFUSED,
    ),
    Rule(
        "DEPTHWISE_CONV_2D",
        lambda node: lacks_bias(node) and not gives(INT8, node),
        "crashes on a depthwise convolution without a bias",
        GIVE_A_BIAS,
    ),
    Rule(
        "CONV_2D",
        on_esp_nn(reads_past_padding),
        "gets the last row or column wrong where the padding is uneven",
        PAD_FIRST[0].upper() + PAD_FIRST[1:],
    ),
    Rule(
        "DEPTHWISE_CONV_2D",
        on_esp_nn(_overruns_scratch),
        "writes past its scratch buffer with this filter and these channels",
        "Use a depth multiplier of 1, and for a 3x3 filter a multiple of 16 channels and even "
        "padding",
    ),
)

BOARD = replace(
    ESP32,
    name="esphome",
    description="ESPHome's micro_wake_word on an ESP32-S3",
    version="ESPHome 2026.10.0, with esp-tflite-micro 1.3.3.1 and ESP-NN 1.1.2",
    library="ESPHome",
    structs=ESP32.structs.with_data({"MEAN REDUCE_MAX SUM": 40}),
    kernels={**ESP32.kernels, **reference.OLDER_KERNELS, **_KERNELS},
    vectors="S3",
    loops=None,
    rules=(*FIRMWARE_RULES, *LIBRARY_RULES),
    network_rules=(_ports_and_variables,),
    variables_apart=True,
    arena_retries=(1.5, 2),
    is_meant_for=_is_wake_word,
    chips={},
)
