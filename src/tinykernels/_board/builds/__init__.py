"""One module for each build of TFLM, which defines `BOARD`."""

NAMES = (
    "generic",
    "wheel",
    "cortex-m4",
    "cortex-m55",
    "esp32",
    "esp32-s3",
    "arduino",
    "esphome",
    "pico",
)
DEFAULT_BOARD = "generic"
MANIFEST_BOARD = "esphome"
