"""The `tflite_micro` package: its `runtime` module, whose names are also here."""

from typing import Any

from .._originals import LOCAL_LABEL, ORIGINALS
from . import runtime
from .runtime import (
    Interpreter,
    InterpreterConfig,
    convert_bytearray_to_object,
    count_resource_variables,
    get_builtin_code_from_operator_code,
)

__version__ = ORIGINALS["tflite_micro"].version + LOCAL_LABEL

__all__ = [
    "Interpreter",
    "InterpreterConfig",
    "convert_bytearray_to_object",
    "count_resource_variables",
    "get_builtin_code_from_operator_code",
    "runtime",
]


def __getattr__(name: str) -> Any:
    if name == "schema_fb":
        return runtime.schema_fb
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
