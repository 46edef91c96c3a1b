"""TFLM with CMSIS-NN, on a core with DSP instructions and an FPU."""

from ..._engine.targets import Target
from ..arena import cmsis_nn
from ..board import Board
from ..libraries.cmsis_nn import ASSERTS_ON_SEQUENCES, FEW_AXES_IN_EXTREMES, INT4_BATCHES, RULES
from ..op_facts import OPS
from .generic import BOARD as GENERIC

_STRUCTS = GENERIC.structs.with_data(
    {
        "AVERAGE_POOL_2D BATCH_MATMUL MAX_POOL_2D": 36,
        "SVDF": 40,
        "CONV_2D DEPTHWISE_CONV_2D": 60,
        "SOFTMAX": 64,
        "FULLY_CONNECTED": 72,
        "TRANSPOSE_CONV": 76,
        "UNIDIRECTIONAL_SEQUENCE_LSTM": 912,
    }
)
_CHIPS = (
    "cortex-m7 cortex-m33 nrf52832 nrf52833 nrf52840 nrf5340 nrf54l15 apollo3 apollo4 samd51 "
    "stm32f3 stm32f4 stm32f7 stm32g4 stm32h5 stm32h7 stm32l4 stm32l5 stm32u5 stm32wb"
)

BOARD = Board(
    name="cortex-m4",
    description="CMSIS-NN with DSP instructions",
    version=f"{GENERIC.version}, with CMSIS-NN 4ab83cc3",
    library="CMSIS-NN",
    target=Target(float32_multipliers=True, fused=True),
    # ARM's GCC stores an enum in a byte.
    structs=_STRUCTS._replace(
        options={op: OPS[op].short_options or usual for op, usual in _STRUCTS.options.items()},
        tensor=32,
    ),
    kernels={**GENERIC.kernels, **cmsis_nn.KERNELS},
    vectors="DSP",
    loops="CMSIS-NN",
    rules=(*RULES, INT4_BATCHES, FEW_AXES_IN_EXTREMES, ASSERTS_ON_SEQUENCES),
    chips=dict.fromkeys(_CHIPS.split(), True),
)
