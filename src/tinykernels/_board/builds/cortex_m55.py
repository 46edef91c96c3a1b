"""TFLM with CMSIS-NN, on a core with Helium's vector instructions."""

from dataclasses import replace

from ..libraries.cmsis_nn import ASSERTS_ON_SEQUENCES, FEW_AXES_IN_EXTREMES, MVE_RULES, RULES
from .cortex_m4 import BOARD as CORTEX_M4

BOARD = replace(
    CORTEX_M4,
    name="cortex-m55",
    description="CMSIS-NN with MVE instructions",
    vectors="MVE",
    loops=None,
    rules=(*RULES, *MVE_RULES, FEW_AXES_IN_EXTREMES, ASSERTS_ON_SEQUENCES),
    chips=dict.fromkeys(("cortex-m85", "apollo510", "ra8m1", "ra8d1", "stm32n6"), True),
)
