"""TensorFlow Lite Micro's exact bits, fast, on x86 and ARM hosts."""

import importlib as _importlib
import typing as _typing

__version__ = "0.1.0"

__all__ = [
    "MFCC",
    "SVDF",
    "Delay",
    "Frontend",
    "Model",
    "ModelError",
    "Stacker",
    "UnsupportedOpError",
    "available_isas",
    "average_pool",
    "chain",
    "check",
    "evaluate",
    "evaluate_wake_word",
    "get_include",
    "isa",
    "l2_pool",
    "max_pool",
    "quantize_features",
    "roll",
    "signal",
]

if _typing.TYPE_CHECKING:
    from . import signal
    from ._engine.errors import ModelError, UnsupportedOpError
    from ._engine.settings import available_isas, isa
    from ._model import Model
    from ._native.include import get_include
    from ._stages.audio.frontend import Frontend
    from ._stages.audio.mfcc import MFCC
    from ._stages.audio.quantize import quantize_features
    from ._stages.chain import chain
    from ._stages.kernels.delay import Delay
    from ._stages.kernels.pooling import average_pool, l2_pool, max_pool
    from ._stages.kernels.roll import roll
    from ._stages.kernels.stacker import Stacker
    from ._stages.kernels.svdf import SVDF
    from ._tools.check import check
    from ._tools.evaluate.functions import evaluate, evaluate_wake_word
else:
    # Each name is imported on first use, so that a program pays only for what it needs.
    _HOMES = {
        "Frontend": "_stages.audio.frontend",
        "MFCC": "_stages.audio.mfcc",
        "quantize_features": "_stages.audio.quantize",
        "chain": "_stages.chain",
        "check": "_tools.check",
        "ModelError": "_engine.errors",
        "UnsupportedOpError": "_engine.errors",
        "evaluate": "_tools.evaluate.functions",
        "evaluate_wake_word": "_tools.evaluate.functions",
        "get_include": "_native.include",
        "Delay": "_stages.kernels.delay",
        "average_pool": "_stages.kernels.pooling",
        "l2_pool": "_stages.kernels.pooling",
        "max_pool": "_stages.kernels.pooling",
        "roll": "_stages.kernels.roll",
        "Stacker": "_stages.kernels.stacker",
        "SVDF": "_stages.kernels.svdf",
        "Model": "_model",
        "available_isas": "_engine.settings",
        "isa": "_engine.settings",
    }

    def _imported(module: str) -> _typing.Any:
        from ._native.float_mode import default_float_mode

        with default_float_mode():  # without cached bytecode, even a literal depends on it
            return _importlib.import_module(f"{__name__}.{module}")

    def __getattr__(name: str) -> object:
        if name in ("compat", "signal", "testing"):
            return _imported(name)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(_imported(_HOMES[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
