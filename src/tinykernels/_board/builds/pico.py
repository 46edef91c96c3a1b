"""Raspberry Pi's pico-tflmicro on an RP2040: CMSIS-NN without DSP instructions, and no FPU."""

from dataclasses import replace

from ..._engine.graph import INT8, Node
from ..._engine.targets import Target
from ..arena import reference
from ..geometry import Convolution
from ..libraries import cmsis_nn, older_tflm
from ..rules import UNGROUPED, Rule, gives, is_grouped
from .cortex_m4 import BOARD as CORTEX_M4


def _is_grouped_pointwise(node: Node) -> bool:
    conv = Convolution.of(node)
    is_pointwise = conv.taps == 1 and not (conv.is_padded or conv.is_dilated)
    return gives(INT8, node) and is_grouped(node) and is_pointwise


BOARD = replace(
    CORTEX_M4,
    name="pico",
    description="pico-tflmicro on an RP2040",
    version="pico-tflmicro dfea53b of December 2024",
    library="pico-tflmicro",
    target=Target(float32_multipliers=True),
    structs=CORTEX_M4.structs.with_data({"MEAN REDUCE_MAX SUM": 40}),
    kernels={**CORTEX_M4.kernels, **reference.OLDER_KERNELS},
    vectors="",
    loops=None,
    lacks=older_tflm.LACKS,
    rules=(
        *cmsis_nn.RULES,
        *older_tflm.RULES,
        older_tflm.POOLS_ONE_IMAGE,
        Rule(
            "CONV_2D", _is_grouped_pointwise, "ignores the groups of a 1x1 convolution", UNGROUPED
        ),
    ),
    slowdown=(0.7, 1),
    chips=dict.fromkeys(("rp2040", "pico-w", "raspberry-pi-pico"), False),
)
