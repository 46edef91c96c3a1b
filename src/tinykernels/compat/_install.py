"""Makes the imports of other runtimes resolve to ours."""

from __future__ import annotations

import ctypes
import functools
import importlib
import os
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any

from ._originals import LOCAL_LABEL, ORIGINALS

# Set for child processes, to the `sys.prefix` in which they are to call `install`.
INSTALLED = "TINYKERNELS_INSTALLED"

_LITERT = f"{__package__}.litert"

# Only these modules are replaced. The rest of an installed original stays importable.
_REPLACED = {
    f"{package}.{module}": f"{__package__}.{ours}"
    for package, original in ORIGINALS.items()
    for module, ours in original.replaced.items()
} | {"pymicro_features": f"{__package__}.pymicro_features"}
# These are supplied only where the original is missing.
_SUPPLIED = {
    f"{package}.{module}": f"{__package__}.{ours}"
    for package, original in ORIGINALS.items()
    for module, ours in original.supplied.items()
} | {"tensorflow.lite.python.interpreter": _LITERT}
_PACKAGES = {
    name.rsplit(".", depth)[0]
    for name in (*_REPLACED, *_SUPPLIED)
    for depth in range(1, name.count(".") + 1)
}
_TENSORFLOW_VERSION = "2.17.1"  # that of the C library that we are tested against
_C_LIBRARY = re.compile(r"(lib)?tensorflowlite_c\.(so|dylib|dll)")


def install() -> None:
    """Makes these resolve to tinykernels, whether or not the originals are installed:

    `tflite_micro`'s runtime, the `Interpreter` of `ai_edge_litert`, `tflite_runtime` and `tf.lite`,
    LiteRT's `CompiledModel`, `pymicro_features`, and any `libtensorflowlite_c` that is loaded
    through `ctypes.CDLL`. That also holds in child processes that run the same Python.
    """
    if any(isinstance(finder, _Replacements) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Replacements())
    sys.meta_path.append(_StandIns())
    for name, ours in _REPLACED.items():
        parent, _, child = name.rpartition(".")
        if name in sys.modules:
            sys.modules[name] = importlib.import_module(ours)
        if hasattr(sys.modules.get(parent), child):
            setattr(sys.modules[parent], child, importlib.import_module(ours))
    if "tensorflow" in sys.modules:
        _patch_tensorflow(sys.modules["tensorflow"])
    _redirect_c_library()
    _reach_children()


class _Loader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def _spec(self, name: str, is_package: bool = False) -> ModuleSpec:
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]


class _Replacements(_Loader):
    """Asked before all other finders."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name in _REPLACED:
            return self._spec(name)
        return _patching_spec(path) if name == "tensorflow" else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module((_REPLACED | _SUPPLIED)[name])


class _StandIns(_Replacements):
    """Asked last: supplies the packages around our modules where the originals are missing."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        is_known = name in _PACKAGES or name in _SUPPLIED
        return self._spec(name, name in _PACKAGES) if is_known else None

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        if name in _SUPPLIED:
            super().exec_module(module)
        elif name in ORIGINALS:
            module.__version__ = ORIGINALS[name].version + LOCAL_LABEL
            for child in ORIGINALS[name].imports:
                importlib.import_module(f"{name}.{child}")
        elif name == "tensorflow":
            module.__version__ = _TENSORFLOW_VERSION
            importlib.import_module("tensorflow.lite").experimental = SimpleNamespace()  # type: ignore[attr-defined]
            _patch_tensorflow(module)


def _patching_spec(path: Sequence[str] | None) -> ModuleSpec | None:
    # A real TensorFlow is patched once it has loaded, so that its converter keeps its own.
    spec = PathFinder.find_spec("tensorflow", path)
    if spec is None or spec.loader is None:
        return None
    load = spec.loader.exec_module

    def load_and_patch(module: ModuleType) -> None:
        load(module)
        _patch_tensorflow(sys.modules["tensorflow"])

    spec.loader.exec_module = load_and_patch  # type: ignore[method-assign]
    return spec


def _patch_tensorflow(tensorflow: Any) -> None:
    ours = importlib.import_module(_LITERT)
    tensorflow.lite.Interpreter = ours.Interpreter
    tensorflow.lite.experimental.OpResolverType = ours.OpResolverType
    tensorflow.lite.experimental.load_delegate = ours.load_delegate


def _redirect_c_library() -> None:
    """Tools that bundle the C library do not always let their users name another."""
    load = ctypes.CDLL.__init__

    @functools.wraps(load)
    def redirecting(self: ctypes.CDLL, name: Any, *arguments: Any, **keywords: Any) -> None:
        if name is not None and _C_LIBRARY.fullmatch(os.path.basename(os.fsdecode(name))):
            from .tflite_c import library_path  # slow to import

            name = library_path()
        load(self, name, *arguments, **keywords)

    ctypes.CDLL.__init__ = redirecting  # type: ignore[method-assign]


class _Installing:
    """Calls `install` in the process that unpickles it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def _reach_children() -> None:
    # A new interpreter would import the originals, and compute other bits without a word.
    from multiprocessing import spawn

    folder = os.path.join(os.path.dirname(__file__), "_startup")
    others = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys([folder, *others]))
    os.environ[INSTALLED] = sys.prefix

    # The environment does not reach the workers of `python -I`, or of a fork server that is
    # already running. But each worker unpickles this before it imports the main module.
    prepare = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: prepare(name) | {"tinykernels": _Installing()}
