"""Espressif's TFLM with ESP-NN's kernels for the S3's vector instructions."""

from dataclasses import replace

from ..arena.esp_nn import S3_KERNELS
from ..libraries.esp_nn import S3_RULES
from .esp32 import BOARD as ESP32

BOARD = replace(
    ESP32,
    name="esp32-s3",
    description="ESP-NN with the S3's instructions",
    kernels={**ESP32.kernels, **S3_KERNELS},
    vectors="S3",
    loops=None,
    rules=(*ESP32.rules, *S3_RULES),
    chips={},
)
