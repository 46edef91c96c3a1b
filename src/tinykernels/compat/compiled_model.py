"""LiteRT's `CompiledModel` on the CPU: its API, and TFLM's bits."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeVar

from .._engine.errors import ModelError
from .._engine.runtime.cache import shared_network
from .._model import read_file_or_bytes
from ._compiled_options import (
    CpuKernelMode,
    CpuOptions,
    Environment,
    EnvironmentOptions,
    GpuOptions,
    HardwareAccelerator,
    IntelOpenVinoOptions,
    Options,
    QualcommOptions,
)
from ._compiled_runner import Runner
from ._entries import Entries, signatures_or_placeholder
from ._tensor_buffer import TensorBuffer

__all__ = [
    "CompiledModel",
    "CpuKernelMode",
    "CpuOptions",
    "Environment",
    "EnvironmentOptions",
    "GpuOptions",
    "HardwareAccelerator",
    "IntelOpenVinoOptions",
    "Options",
    "QualcommOptions",
    "TensorBuffer",
]

_T = TypeVar("_T")


class CompiledModel:
    """Made by `from_file` or `from_buffer`. As in LiteRT, failures are RuntimeErrors."""

    def __init__(self, entries: Entries, environment: Environment) -> None:
        self._runners = [Runner(entries, s) for s in signatures_or_placeholder(entries.network)]
        self.environment = environment

    @classmethod
    def from_file(
        cls,
        model_path: str | os.PathLike[str],
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
    ) -> Self:
        entries = _open(os.fsdecode(model_path), hardware_accel, options)
        return cls(entries, environment or Environment.create())

    @classmethod
    def from_buffer(
        cls,
        model_data: bytes,
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
    ) -> Self:
        entries = _open(memoryview(model_data), hardware_accel, options)
        return cls(entries, environment or Environment.create())

    def close(self) -> None:
        self._runners = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def is_fully_accelerated(self) -> bool:
        """Returns true, since no node is left to a slower fallback."""
        return True

    def get_num_signatures(self) -> int:
        return len(self._runners)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {runner.key: runner.names() for runner in self._runners}

    def get_signature_by_index(self, index: int) -> dict[str, Any]:
        runner = self._at(index)
        return {"key": runner.key, **runner.names()}

    def get_signature_index(self, key: str) -> int:
        """Returns a signature's index. The empty key stands for the first."""
        return next((i for i, runner in enumerate(self._runners) if key in ("", runner.key)), -1)

    def get_input_tensor_details(self, signature_key: str) -> dict[str, Any]:
        runner = self._named(signature_key)
        return {name: runner.details(tensor) for name, tensor in runner.inputs.items()}

    def get_output_tensor_details(self, signature_key: str) -> dict[str, Any]:
        runner = self._named(signature_key)
        return {name: runner.details(tensor) for name, tensor in runner.outputs.items()}

    def get_input_buffer_requirements(
        self, input_index: int, signature_index: int = 0
    ) -> dict[str, Any]:
        runner = self._at(signature_index)
        return runner.requirements(_item([*runner.inputs.values()], input_index, "input"))

    def get_output_buffer_requirements(
        self, output_index: int, signature_index: int = 0
    ) -> dict[str, Any]:
        runner = self._at(signature_index)
        return runner.requirements(_item([*runner.outputs.values()], output_index, "output"))

    def create_input_buffer_by_name(self, signature_key: str, input_name: str) -> TensorBuffer:
        runner = self._named(signature_key)
        return TensorBuffer(runner.zeros(_value(runner.inputs, input_name, "input")))

    def create_output_buffer_by_name(self, signature_key: str, output_name: str) -> TensorBuffer:
        runner = self._named(signature_key)
        return TensorBuffer(runner.zeros(_value(runner.outputs, output_name, "output")))

    def create_input_buffers(self, signature_index: int) -> list[TensorBuffer]:
        runner = self._at(signature_index)
        return [TensorBuffer(runner.zeros(tensor)) for tensor in runner.inputs.values()]

    def create_output_buffers(self, signature_index: int) -> list[TensorBuffer]:
        runner = self._at(signature_index)
        return [TensorBuffer(runner.zeros(tensor)) for tensor in runner.outputs.values()]

    def resize_input_tensor(
        self, input_index: int, dims: Sequence[int], signature_index: int = 0, strict: bool = True
    ) -> None:
        runner = self._at(signature_index)
        runner.resize(_item([*runner.inputs.values()], input_index, "input"), dims, strict)

    def resize_input_tensor_by_name(
        self, signature_key: str, input_name: str, dims: Sequence[int], strict: bool = True
    ) -> None:
        try:
            runner = self._named(signature_key)
            tensor = _value(runner.inputs, input_name, "input")
        except RuntimeError as error:  # LiteRT makes an exception of these two
            raise ValueError(str(error)) from None
        runner.resize(tensor, dims, strict)

    def run_by_name(
        self,
        signature_key: str,
        input_map: Mapping[str, TensorBuffer],
        output_map: Mapping[str, TensorBuffer],
    ) -> None:
        runner = self._named(signature_key)
        runner.run(
            [_value(input_map, name, "input buffer") for name in runner.inputs],
            [_value(output_map, name, "output buffer") for name in runner.outputs],
        )

    def run_by_index(
        self,
        signature_index: int,
        input_buffers: Sequence[TensorBuffer],
        output_buffers: Sequence[TensorBuffer],
    ) -> None:
        self._at(signature_index).run(input_buffers, output_buffers)

    def _at(self, index: int) -> Runner:
        if not self._runners:
            raise RuntimeError("the CompiledModel is closed")
        return _item(self._runners, index, "signature")

    def _named(self, key: str) -> Runner:
        key = key or self._at(0).key
        return _value({runner.key: runner for runner in self._runners}, key, "signature")


def _open(
    source: str | memoryview, accelerators: HardwareAccelerator | None, options: Options | None
) -> Entries:
    if options is not None and accelerators is not None:
        raise ValueError("give either `options` or `hardware_accel`, not both")
    options = options or Options(HardwareAccelerator.CPU if accelerators is None else accelerators)
    if not int(options.hardware_accelerators) & HardwareAccelerator.CPU:
        raise RuntimeError("tinykernels runs only on the CPU: add HardwareAccelerator.CPU")
    try:
        network = shared_network(read_file_or_bytes(source))
    except (OSError, ModelError) as error:
        raise RuntimeError(f"Failed to load model: {error}") from error
    return Entries(network, max(operator.index(options.cpu_options.num_threads), 1))


def _item(items: Sequence[_T], index: int, what: str) -> _T:
    if not 0 <= operator.index(index) < len(items):
        raise RuntimeError(f"there are {len(items)} {what}s, so no {what} {index}")
    return items[index]


def _value(named: Mapping[str, _T], name: str, what: str) -> _T:
    if name not in named:
        raise RuntimeError(f"there is no {what} {name!r}, only {list(named)}")
    return named[name]
