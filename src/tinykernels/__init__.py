"""TensorFlow Lite Micro's exact bits, fast, on x86 and ARM hosts."""

import importlib as _importlib
import typing as _typing

__version__ = "0.2.0"

__all__ = [
    "MFCC",
    "SVDF",
    "Adaptation",
    "AnomalyEvaluation",
    "Comparison",
    "Delay",
    "Evaluation",
    "Export",
    "FileResult",
    "Frontend",
    "Inspection",
    "Model",
    "ModelError",
    "RegressionEvaluation",
    "Run",
    "Stacker",
    "UnsupportedOpError",
    "Verdict",
    "Verification",
    "WakeWordEvaluation",
    "adapt",
    "available_isas",
    "average_pool",
    "chain",
    "check",
    "compare",
    "evaluate",
    "evaluate_wake_word",
    "export",
    "get_include",
    "inspect",
    "isa",
    "l2_pool",
    "max_pool",
    "quantize_features",
    "roll",
    "run",
    "signal",
    "verify",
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
    from ._tools.adapt import Adaptation, adapt
    from ._tools.check import Verdict, check
    from ._tools.compare import Comparison, compare
    from ._tools.evaluate import (
        AnomalyEvaluation,
        Evaluation,
        RegressionEvaluation,
        WakeWordEvaluation,
        evaluate,
        evaluate_wake_word,
    )
    from ._tools.export import Export, export
    from ._tools.inspect import Inspection, inspect
    from ._tools.run import FileResult, Run, run
    from ._tools.verify import Verification, verify
else:
    # Each name is imported on first use, so that a program pays only for what it needs.
    _NAMES = {
        "_engine.errors": "ModelError UnsupportedOpError",
        "_engine.settings": "available_isas isa",
        "_model": "Model",
        "_native.include": "get_include",
        "_stages.audio.frontend": "Frontend",
        "_stages.audio.mfcc": "MFCC",
        "_stages.audio.quantize": "quantize_features",
        "_stages.chain": "chain",
        "_stages.kernels.delay": "Delay",
        "_stages.kernels.pooling": "average_pool l2_pool max_pool",
        "_stages.kernels.roll": "roll",
        "_stages.kernels.stacker": "Stacker",
        "_stages.kernels.svdf": "SVDF",
        "_tools.adapt": "Adaptation adapt",
        "_tools.check": "Verdict check",
        "_tools.compare": "Comparison compare",
        "_tools.evaluate": "AnomalyEvaluation Evaluation RegressionEvaluation WakeWordEvaluation "
        "evaluate evaluate_wake_word",
        "_tools.export": "Export export",
        "_tools.inspect": "Inspection inspect",
        "_tools.run": "FileResult Run run",
        "_tools.verify": "Verification verify",
    }
    _HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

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
