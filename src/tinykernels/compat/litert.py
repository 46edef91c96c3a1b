"""The `Interpreter` of LiteRT, `tflite_runtime` and `tf.lite`: their API, and TFLM's bits."""

from __future__ import annotations

import enum
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._engine.errors import ModelError
from .._engine.graph import Array, Network, Signature, Tensor
from .._engine.runtime.cache import shared_network
from .._model import read_file_or_bytes
from ._entries import Entries, Entry
from ._plugins import look_up_registerer, try_delegate
from ._session import checked_value
from ._tensor_details import scalar_type, tensor_details

__all__ = [
    "Delegate",
    "Interpreter",
    "InterpreterWithCustomOps",
    "OpResolverType",
    "SignatureRunner",
    "load_delegate",
]


class OpResolverType(enum.Enum):
    """All give the same results here."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


class Delegate:
    """Fails where LiteRT's does, but is never applied: another backend would compute other bits."""

    def __init__(self, library: str, options: dict[str, Any] | None = None) -> None:
        try_delegate(library, options or {})


def load_delegate(library: str, options: dict[str, Any] | None = None) -> Delegate:
    return Delegate(library, options)


class Interpreter:
    """Delegates, the op resolver and the other experimental options change nothing."""

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[Any] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
    ) -> None:
        if getattr(experimental_op_resolver_type, "name", None) not in OpResolverType.__members__:
            raise ValueError(
                f"Unrecognized passed in op resolver type: {experimental_op_resolver_type}. "
                "Give an OpResolverType"
            )
        if not isinstance(num_threads, int | None):
            raise ValueError(f"type of num_threads should be int, found {num_threads!r}")
        if num_threads is not None and num_threads < 1:
            raise ValueError(f"num_threads should >= 1, found {num_threads}")
        self._network = _read_network(model_path, model_content)
        self._entries = Entries(
            self._network, num_threads or 1, bool(experimental_preserve_all_tensors)
        )
        self._main = self._entries.at(0)
        self._ports: dict[int, Array] = {}  # the main graph's inputs and outputs, once allocated
        self._compresses = experimental_compress_quantization_zero_points

    @property
    def experimental_compress_quantization_zero_points(self) -> bool:
        return self._compresses

    def allocate_tensors(self) -> None:
        with self._entries.guard:
            self._allocate(self._main)

    def invoke(self) -> None:
        main = self._main
        if not (main.is_current and main.is_allocated):
            with self._entries.guard:
                self._entries.enter(main)
        main.call.invoke()

    def reset_all_variables(self) -> None:
        self._entries.reset()

    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int], strict: bool = False
    ) -> None:
        shape, index = np.array(tensor_size, np.int32), operator.index(input_index)
        if shape.ndim != 1:
            raise ValueError(f"a shape must have one axis, found {shape.ndim}")
        graph = self._main.graph
        tensor = graph.tensors[index] if 0 <= index < len(graph.tensors) else None
        if tensor is None or tensor not in graph.inputs:
            raise RuntimeError(f"tensor {index} is not an input")
        with self._entries.guard:
            self._resize(self._main, tensor, shape.tolist(), strict)

    def set_tensor(self, tensor_index: int, value: Any) -> None:
        try:
            target = self._ports[tensor_index]
            if self._main.instance.copy_in(target, value):
                return
        except (KeyError, TypeError):  # an array without axes is an index, but no key
            pass
        main, index = self._main, operator.index(tensor_index)
        tensor = main.tensor(index)
        main.require_allocated()
        if index in self._ports:
            main.assign(self._ports[index], value, index)
        elif tensor.is_variable:
            value = checked_value(value, tensor.dtype, tensor.shape, index)
            main.write_variable(index, value.astype(tensor.dtype))
        else:
            raise ValueError(f"Cannot set tensor: {tensor} is no input, output or variable")

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Any:
        if not subgraph_index:
            try:
                port = self._ports[tensor_index]
                return self._main.instance.copy_out(port)
            except (KeyError, TypeError):
                pass
        return self._read(subgraph_index, tensor_index)[()]  # a scalar, if it has no axes

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """Returns a function that gives the tensor.

        For an input or output that is a view; else a copy.
        """
        index = operator.index(tensor_index)

        def view() -> Array:
            array = self._ports.get(index)
            return self._read(0, index) if array is None else array[...]

        return view

    def num_subgraphs(self) -> int:
        return len(self._network.graphs)

    def get_input_details(self) -> list[dict[str, Any]]:
        return self._details(0, self._main.graph.inputs)

    def get_output_details(self) -> list[dict[str, Any]]:
        return self._details(0, self._main.graph.outputs)

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        return self._details(subgraph_index, self._entries.at(subgraph_index).graph.tensors)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {side: list(names) for side, names in sides.items()}
            for key, sides in self._get_full_signature_list().items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        signatures = self._network.signatures
        if signature_key is None and len(signatures) != 1:
            raise ValueError(f"the model has {len(signatures)} signatures, so name one")
        return SignatureRunner(self, signatures[0].key if signature_key is None else signature_key)

    # These four are private in LiteRT too, but scripts that walk a model depend on them.

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            signature.key: {
                "inputs": dict(sorted(signature.inputs.items())),
                "outputs": dict(sorted(signature.outputs.items())),
            }
            for signature in self._network.signatures
        }

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int = 0) -> dict[str, Any]:
        tensor = self._entries.at(subgraph_index).tensor(tensor_index)
        return self._details(subgraph_index, [tensor])[0]

    def _get_op_details(self, op_index: int) -> dict[str, Any]:
        nodes, indices, index = self._main.graph.nodes, self._main.indices, operator.index(op_index)
        if not 0 <= index < len(nodes):
            raise ValueError(f"Invalid node index {index} of {len(nodes)}")
        node = nodes[index]
        return {
            "index": index,
            "op_name": node.op,
            "inputs": np.array([indices[t] if t else -1 for t in node.inputs], np.int32),
            "outputs": np.array([indices[t] for t in node.outputs], np.int32),
            "operand_types": [scalar_type(t) for t in node.inputs if t],
            "result_types": [scalar_type(t) for t in node.outputs],
        }

    def _get_ops_details(self) -> list[dict[str, Any]]:
        return [self._get_op_details(index) for index in range(len(self._main.graph.nodes))]

    def _read(self, graph: int, index: int) -> Array:
        with self._entries.guard:
            array, entry = self._entries.read(graph, index), self._entries.at(graph)
            return np.asarray(entry.instance.copy_out(array) if entry.has_state else array.copy())

    def _resize(self, entry: Entry, tensor: Tensor, shape: Any, strict: bool = False) -> None:
        try:
            entry.resize(entry.graph.inputs.index(tensor), shape, strict)
        except ValueError as error:
            raise RuntimeError(str(error)) from None
        if not self._main.is_allocated:
            self._ports = {}

    def _allocate(self, entry: Entry) -> None:
        try:
            entry.allocate()
        except ModelError as error:
            raise RuntimeError(str(error)) from error
        if entry is self._main:
            self._ports = entry.ports

    def _details(self, graph: int, tensors: Sequence[Tensor]) -> list[dict[str, Any]]:
        entry = self._entries.at(graph)
        return [tensor_details(t, entry.indices[t], entry.shape_of(t)) for t in tensors]


class InterpreterWithCustomOps(Interpreter):
    """The registerers are never called, so a model runs only if we have its custom ops."""

    def __init__(self, custom_op_registerers: Sequence[Any] | None = None, **kwargs: Any) -> None:
        for registerer in custom_op_registerers or ():
            if not (isinstance(registerer, str) or callable(registerer)):
                raise TypeError(f"a registerer is a name or a function, found {registerer!r}")
            if isinstance(registerer, str):
                look_up_registerer(registerer)
        super().__init__(**kwargs)


class SignatureRunner:
    """Called with arrays by name. It resizes the inputs to fit them."""

    def __init__(
        self, interpreter: Interpreter | None = None, signature_key: str | None = None
    ) -> None:
        if interpreter is None:
            raise ValueError("expected an interpreter, found None")
        signatures = {
            signature.key: signature for signature in interpreter._main.network.signatures
        }
        if signature_key not in signatures:
            raise ValueError(
                f"the model has the signatures {list(signatures)}, not {signature_key!r}"
            )
        self._interpreter = interpreter
        self._signature: Signature = signatures[signature_key]
        self._entry = interpreter._entries.at(self._signature.graph)
        self._inputs = self._by_name(self._signature.inputs)
        self._outputs = self._by_name(self._signature.outputs)

    def __call__(self, **inputs: Any) -> dict[str, Any]:
        interpreter, entry = self._interpreter, self._entry
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"expected the inputs {list(self._inputs)}, found {list(inputs)}")
        with interpreter._entries.guard:
            for name, tensor in self._inputs.items():
                interpreter._resize(entry, tensor, np.shape(inputs[name]))
            interpreter._allocate(entry)
            for name, index in self._signature.inputs.items():
                entry.assign(entry.ports[index], inputs[name], name)
            interpreter._entries.enter(entry)
            entry.call.invoke()
            results = {name: entry.read(self._signature.outputs[name]) for name in self._outputs}
            return {name: entry.instance.copy_out(array) for name, array in results.items()}

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return self._details(self._inputs)

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return self._details(self._outputs)

    def _by_name(self, indices: dict[str, int]) -> dict[str, Tensor]:
        return {name: self._entry.graph.tensors[indices[name]] for name in sorted(indices)}

    def _details(self, tensors: dict[str, Tensor]) -> dict[str, dict[str, Any]]:
        details = self._interpreter._details(self._signature.graph, list(tensors.values()))
        return dict(zip(tensors, details, strict=True))


def _read_network(path: str | os.PathLike[str] | None, content: bytes | None) -> Network:
    # Here and above, a message opens with LiteRT's own phrase, since tools and tests look for it.
    if not path and not content:
        raise ValueError("`model_path` or `model_content` must be specified.")
    if path and content:
        raise ValueError("Can't both provide `model_path` and `model_content`")
    try:
        return shared_network(read_file_or_bytes(path or memoryview(content or b"")))
    except OSError as error:
        raise ValueError(f"Could not open '{path}': {error.strerror}") from None
    except ModelError as error:
        raise ModelError(f"The model is not a valid Flatbuffer buffer: {error}") from None
