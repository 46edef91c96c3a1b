"""TFLM and LiteRT behind one face, for comparisons. Neither is a dependency."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from typing import Any

from ..._data.extras import MissingExtra, how_to_install

Call = Callable[..., Any]  # sets the inputs, invokes, and returns the outputs as Model does

PACKAGES = {"tflm": "tflite_micro", "litert": "ai_edge_litert"}
TITLES = {"tflm": "TFLM", "litert": "LiteRT"}
_TFLM_ARENA_BYTES = 64 << 20


def is_installed(peer: str) -> bool:
    # The packages that `compat.install()` supplies have no file, and do not count.
    spec = importlib.util.find_spec(PACKAGES[peer])
    return spec is not None and spec.has_location and not _has_stand_in(peer)


def _has_stand_in(peer: str) -> bool:
    from importlib.metadata import distributions  # slow to import

    return any(each.version.endswith("+tinykernels") for each in distributions(name=PACKAGES[peer]))


def require(peer: str) -> None:
    if _has_stand_in(peer):
        raise MissingExtra(
            f"the {PACKAGES[peer]} that is installed is the stand-in of tinykernels, which would "
            f"be compared with itself. Use another environment, with the real {TITLES[peer]}"
        )
    if not is_installed(peer):
        where = " (its wheel exists for Linux x86-64 alone)" if peer == "tflm" else ""
        raise MissingExtra(f"{TITLES[peer]} is not installed{where}. {how_to_install(peer)}")


def tflm(content: bytes, output_count: int, arena_bytes: int = _TFLM_ARENA_BYTES) -> Call:
    from tflite_micro import runtime

    interpreter = runtime.Interpreter.from_bytes(content, arena_size=arena_bytes)
    set_input, invoke, get_output = (
        interpreter.set_input,
        interpreter.invoke,
        interpreter.get_output,
    )

    def call(*inputs: Any) -> Any:
        for index, array in enumerate(inputs):
            set_input(array, index)
        invoke()
        return get_output(0) if output_count == 1 else tuple(map(get_output, range(output_count)))

    return call


def litert(content: bytes, output_count: int, threads: int = 1) -> Call:
    """Opens LiteRT with its default delegate, XNNPACK."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=content, num_threads=threads)
    interpreter.allocate_tensors()
    sources = [detail["index"] for detail in interpreter.get_input_details()]
    targets = [detail["index"] for detail in interpreter.get_output_details()]
    set_tensor, invoke, get_tensor = (
        interpreter.set_tensor,
        interpreter.invoke,
        interpreter.get_tensor,
    )

    def call(*inputs: Any) -> Any:
        for position, array in enumerate(inputs):
            set_tensor(sources[position], array)
        invoke()
        return get_tensor(targets[0]) if output_count == 1 else tuple(map(get_tensor, targets))

    return call
