"""Espressif's TFLM with ESP-NN's C kernels, as on every ESP32 but the S3 and the P4."""

from ..._engine.targets import Target
from ..arena import esp_nn
from ..board import Board
from ..libraries.esp_nn import PER_CHANNEL_RULES, RULES
from .generic import BOARD as GENERIC

BOARD = Board(
    name="esp32",
    description="ESP-NN",
    version="esp-tflite-micro 99f49e1 of August 2026, with ESP-NN 1.2.3",
    library="ESP-NN",
    target=Target(float32_multipliers=True, fused=True),
    structs=GENERIC.structs.with_data({"CONV_2D DEPTHWISE_CONV_2D": 60, "SOFTMAX": 64}),
    kernels={**GENERIC.kernels, **esp_nn.KERNELS},
    loops="ESP-NN",
    rules=(*RULES, *PER_CHANNEL_RULES),
    caveat="from ESP-NN's source, which was run on another 32-bit core and not on the chip",
    # These have no FPU.
    chips={f"esp32-{model}": False for model in ("c2", "c3", "c5", "c6", "h2", "s2")},
)
