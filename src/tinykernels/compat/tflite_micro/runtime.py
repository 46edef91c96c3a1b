"""`tflite_micro.runtime`, with the same results, keys and exception types."""

from __future__ import annotations

import enum
import functools
import importlib
import operator
import os
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ..._engine import tflite
from ..._engine.errors import ModelError
from ..._engine.graph import Tensor
from ..._engine.runtime.cache import shared_network
from ..._engine.targets import TFLM
from ..._model import read_file_or_bytes
from ..._native import fresh_copy
from .._bits import chosen_bits
from .._session import Session
from .._tensor_details import quantization_parameters

__all__ = [
    "Interpreter",
    "InterpreterConfig",
    "convert_bytearray_to_object",
    "count_resource_variables",
    "get_builtin_code_from_operator_code",
]

_OK, _ABORTED = 0, 15
_GENERATED_SCHEMAS = (
    "tflite_micro.tensorflow.lite.micro.python.schema_py_generated",
    "ai_edge_litert.schema_py_generated",
)


class InterpreterConfig(enum.Enum):
    kAllocationRecording = 0
    kPreserveAllTensors = 1


class Interpreter:
    """`arena_size` and `alt_decompression_memory_size` are accepted and not needed.

    `intrepreter_config` is spelt as upstream spells it.
    """

    def __init__(
        self,
        model_data: bytes,
        custom_op_registerers: list[str],
        arena_size: int | None,
        intrepreter_config: InterpreterConfig = InterpreterConfig.kAllocationRecording,
        alt_decompression_memory_size: int = 0,
    ) -> None:
        if model_data is None:
            raise ValueError("expected a model's bytes, found None")
        if not isinstance(custom_op_registerers, list) or not all(
            isinstance(name, str) for name in custom_op_registerers
        ):
            raise ValueError("custom_op_registerers must be a list of strings")
        if custom_op_registerers:
            raise RuntimeError(
                f"TFLM could not register custom op via {custom_op_registerers[0]}: "
                "tinykernels cannot load C++ ops"
            )
        # By value, so that the original package's enum serves too.
        config = InterpreterConfig(getattr(intrepreter_config, "value", intrepreter_config))
        try:
            network = shared_network(read_file_or_bytes(memoryview(model_data)))
            keeps = config is config.kPreserveAllTensors
            self._session = Session(network, chosen_bits(TFLM), keep_tensors=keeps)
            self._session.allocate()
        except ModelError as error:
            raise RuntimeError(str(error)) from error

    @classmethod
    def from_file(
        cls,
        model_path: str | os.PathLike[str],
        custom_op_registerers: list[str] | None = None,
        arena_size: int | None = None,
        intrepreter_config: InterpreterConfig = InterpreterConfig.kAllocationRecording,
        alt_decompression_memory_size: int = 0,
    ) -> Self:
        if model_path is None or not os.path.isfile(model_path):
            raise ValueError(f"Invalid model file path: there is no file {model_path}")
        try:
            content = read_file_or_bytes(model_path)
        except ModelError as error:
            raise RuntimeError(str(error)) from error
        return cls.from_bytes(content, custom_op_registerers, None, intrepreter_config)

    @classmethod
    def from_bytes(
        cls,
        model_data: bytes,
        custom_op_registerers: list[str] | None = None,
        arena_size: int | None = None,
        intrepreter_config: InterpreterConfig = InterpreterConfig.kAllocationRecording,
        alt_decompression_memory_size: int = 0,
    ) -> Self:
        registerers = [] if custom_op_registerers is None else custom_op_registerers
        return cls(model_data, registerers, arena_size, intrepreter_config)

    def set_input(self, input_data: Any, index: int) -> None:
        if input_data is None:
            raise ValueError("expected input data, found None")
        session = self._session
        target = _item(session.inputs, index)
        if not session.instance.copy_in(target, input_data):
            session.assign(target, input_data, index)

    def invoke(self) -> int:
        """Returns 0, or 15 where a CIRCULAR_BUFFER ends the call early."""
        self._session.call.invoke()
        return _ABORTED if self._session.instance.skipped else _OK

    def get_output(self, index: int) -> Any:
        return self._session.instance.copy_out(_item(self._session.outputs, index))

    def reset(self) -> int:
        self._session.instance.reset()
        return _OK

    def get_input_details(self, index: int) -> dict[str, Any]:
        return _details(_item(self._session.program.network.graphs[0].inputs, index))

    def get_output_details(self, index: int) -> dict[str, Any]:
        return _details(_item(self._session.program.network.graphs[0].outputs, index))

    def GetTensor(self, tensor_index: int, subgraph_index: int) -> dict[str, Any]:
        session = self._session
        if not session.keep_tensors:
            raise RuntimeError("GetTensor needs InterpreterConfig.kPreserveAllTensors")
        tensor = _item(_item(session.network.graphs, subgraph_index).tensors, tensor_index)
        if tensor in session.graph.inputs:
            array = session.inputs[session.graph.inputs.index(tensor)]
        else:
            array = session.program.read_tensor(session.instance, subgraph_index, tensor_index)
        shape = np.array(array.shape, np.int32)
        return {"dtype": array.dtype.type, "shape": shape, "tensor_data": fresh_copy(array)}

    def print_allocations(self) -> None:
        session = self._session
        if session.keep_tensors:
            raise ValueError("print_allocations needs InterpreterConfig.kAllocationRecording")
        print(
            "[tinykernels] There is no TFLM arena here, and no figure for a device's memory. "
            "Measure that with TFLM itself.\n"
            f"[tinykernels] On this host: {len(session.program.executable.constants)} bytes of "
            f"constants, {len(session.instance.state)} of state and "
            f"{len(session.instance.arena)} of working memory.",
            file=sys.stderr,
        )


def _item(items: Sequence[Any], index: int) -> Any:
    if index is None or index < 0:
        raise ValueError(f"the index must be 0 or more, found {index}")
    if operator.index(index) >= len(items):
        raise IndexError(
            f"Tensor is out of bound: the index must be below {len(items)}, found {index}"
        )
    return items[index]


def _details(tensor: Tensor) -> dict[str, Any]:
    return {
        "dtype": tensor.dtype.type,
        "shape": np.array(tensor.shape, np.int32),
        "quantization_parameters": quantization_parameters(tensor),
    }


@functools.cache
def _schema() -> Any:
    """Returns the generated bindings of an installed runtime, which can write models too; or else
    ours.
    """
    for name in _GENERATED_SCHEMAS:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    return tflite.object_schema()


def __getattr__(name: str) -> Any:
    if name == "schema_fb":
        return _schema()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def convert_bytearray_to_object(model_bytearray: bytes | bytearray) -> Any:
    return _schema().ModelT.InitFromObj(_schema().Model.GetRootAs(model_bytearray, 0))


def get_builtin_code_from_operator_code(opcode: Any) -> int:
    """Returns the op's code. Old files have only the deprecated one, which stops at 127."""
    if hasattr(opcode, "builtinCode"):
        return int(max(opcode.builtinCode, opcode.deprecatedBuiltinCode))
    return int(max(opcode.BuiltinCode(), opcode.DeprecatedBuiltinCode()))


def count_resource_variables(model: Any) -> int:
    """Takes a model's bytes, or the result of `convert_bytearray_to_object`."""
    model = model if hasattr(model, "subgraphs") else convert_bytearray_to_object(model)
    options = (op.builtinOptions for graph in model.subgraphs for op in graph.operators or ())
    return len({table.sharedName for table in options if hasattr(table, "sharedName")})
