"""Reads a .tflite file. It accepts what TFLM accepts, and leaves judging the nodes to the ops."""

from __future__ import annotations

import contextlib
import math
from typing import Any

import numpy as np

from ..._native.float_mode import default_float_mode
from ..errors import ModelError
from ..graph import (
    INT8,
    OPAQUE,
    Array,
    Blocks,
    Graph,
    Network,
    Node,
    Quantization,
    Signature,
    Sparsity,
    Tensor,
)
from ..limits import MAX_MEMORY_BYTES, MAX_NODES
from . import compression_metadata, schema
from .flatbuffer import Flatbuffer, Table
from .flexbuffer import read_custom_options
from .struct_options import STRUCTS, read_struct

_MAX_TENSORS = 4 * MAX_NODES
_INDEX, _SCALE, _ZERO_POINT = np.dtype("<i4"), np.dtype("<f4"), np.dtype("<i8")


@default_float_mode()
def read(data: bytes) -> Network:
    """Constants are read-only views of `data`, and may be unaligned. Raises only ModelError."""
    data = bytes(data)
    try:
        if len(data) < 8:
            raise ModelError("the file is too short")
        return _Reader(data).network()
    except ModelError:
        # TFLM ignores the identifier, so it only serves to explain a failure.
        if data[4:8] != schema.IDENTIFIER:
            from .sniff import what_else  # only a failure waits for this

            raise ModelError(f"this is not a .tflite model: {what_else(data)}") from None
        raise


def _look_up(items: list[Any], index: int, what: str) -> Any:
    if not 0 <= index < len(items):
        raise ModelError(f"it refers to {what} {index}, but there are {len(items)}")
    return items[index]


def _unpack_int4(packed: bytes, count: int) -> Array:
    pairs = np.frombuffer(packed, INT8)
    values = np.stack([pairs << 4 >> 4, pairs >> 4], axis=1).reshape(-1)[:count]
    values.flags.writeable = False
    return values


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._file = file = Flatbuffer(data)
        self._model = model = file.root("Model")
        self._buffers = file.positions(model["buffers"], "buffers", _MAX_TENSORS)
        self._has_offsets = False
        self._ops = [
            self._op(table) for table in self._tables("OperatorCode", model["operator_codes"])
        ]
        self._metadata = {
            file.string(entry["name"]): file.copy(*self._buffer(entry["buffer"]))
            for entry in self._tables("Metadata", model["metadata"])
            if entry["buffer"] < len(self._buffers)  # tools that strip buffers leave stale entries
        }
        # Constants are expanded as they are read, so the network no longer has this entry.
        compression = self._metadata.pop(compression_metadata.KEY, None)
        self._luts = compression_metadata.read_luts(compression) if compression else {}
        self._expanded_bytes = 0
        self._unpacked: dict[tuple[int, int], Array] = {}
        self._tensors_left = _MAX_TENSORS
        self._nodes_left = MAX_NODES

    def network(self) -> Network:
        graphs = []
        for index, table in enumerate(self._tables("SubGraph", self._model["subgraphs"])):
            try:
                graphs.append(self._graph(index, table))
            except ModelError as error:
                raise ModelError(f"subgraph {index}, {error}") if index else error from None
        if not graphs:
            raise ModelError("the model has no subgraphs")
        for graph, index in self._luts:
            raise ModelError(
                f"tensor {index} of subgraph {graph} is compressed, but is no constant"
            )
        signatures = [
            self._signature(table)
            for table in self._tables("SignatureDef", self._model["signature_defs"])
        ]
        signatures = [signature for signature in signatures if _is_valid(signature, graphs)]
        for signature in signatures:
            for name, index in (*signature.inputs.items(), *signature.outputs.items()):
                tensor = graphs[signature.graph].tensors[index]
                tensor.signature_name = tensor.signature_name or name
        description = self._file.string(self._model["description"])
        return Network(graphs, signatures, self._metadata, description, len(self._file.data))

    def _tables(self, name: str, vector: int) -> list[Table]:
        positions = self._file.positions(vector, f"{name} tables", MAX_NODES)
        return [self._file.table(name, position) for position in positions]

    def _op(self, table: Table) -> tuple[str, bool, int]:
        # Old files have only the deprecated 8-bit code, which new ones cap at 127.
        name = schema.builtin_name(max(table["builtin_code"], table["deprecated_builtin_code"]))
        if name == "CUSTOM":
            return self._file.string(table["custom_code"]), True, table["version"]
        return name, False, table["version"]

    def _buffer_table(self, index: int) -> Table:
        return self._file.table("Buffer", _look_up(self._buffers, index, "buffer"))

    def _buffer(self, index: int) -> tuple[int, int]:
        if index == 0 and not self._buffers:
            return 0, 0
        table = self._buffer_table(index)
        if not (table["data"] or table["offset"]):
            return 0, 0
        self._has_offsets |= table["offset"] > 1
        return self._file.extent(table["data"], table["offset"], table["size"])

    def _graph(self, index: int, table: Table) -> Graph:
        file = self._file
        tensor_positions = file.positions(table["tensors"], "tensors", self._tensors_left)
        node_positions = file.positions(table["operators"], "nodes", self._nodes_left)
        self._tensors_left -= len(tensor_positions)
        self._nodes_left -= len(node_positions)
        tensors = [self._tensor(index, k, position) for k, position in enumerate(tensor_positions)]
        nodes = [self._node(k, position, tensors) for k, position in enumerate(node_positions)]
        try:
            inputs = self._select(tensors, table["inputs"])
            outputs = self._select(tensors, table["outputs"])
        except ModelError as error:
            raise ModelError(f"the list of inputs or outputs: {error}") from None
        # A tensor that something writes is no constant, whatever buffer the file gives it.
        written = {*inputs, *(tensor for node in nodes for tensor in node.outputs)}
        for tensor, position in zip(tensors, tensor_positions, strict=True):
            if tensor.scheme == "BlockwiseQuantization":
                with contextlib.suppress(ModelError):  # the scheme is then refused by its name
                    tensor.blocks = self._blocks(file.table("Tensor", position), tensors)
            if tensor in written:
                tensor.data, tensor.storage = None, ""
            elif tensor.data is None and not tensor.is_variable:
                is_external = file.table("Tensor", position)["external_buffer"]
                tensor.storage = "external" if is_external else tensor.storage
        return Graph(nodes, inputs, outputs, tensors, file.string(table["name"]))

    def _select(self, tensors: list[Tensor], vector: int, optional: bool = False) -> list[Any]:
        return [
            None if optional and index == -1 else _look_up(tensors, index, "tensor")
            for index in self._file.numbers(vector, _INDEX)
        ]

    def _tensor(self, graph: int, index: int, position: int) -> Tensor:
        file, name = self._file, ""
        try:
            table = file.table("Tensor", position)
            name = file.string(table["name"])
            shape = file.shape(table["shape"])
            dtype, special_type = schema.tensor_type(table["type"])
            if shape and min(shape) < 0:
                raise ModelError(f"its shape {list(shape)} has a negative dimension")
            if math.prod(filter(None, shape)) * dtype.itemsize > MAX_MEMORY_BYTES:
                raise ModelError(f"its shape {list(shape)} needs over {MAX_MEMORY_BYTES} bytes")
            tensor = Tensor(shape, dtype, name=name, special_type=special_type)
            if table["quantization"]:
                parameters = file.table("QuantizationParameters", table["quantization"])
                tensor.quantization = self._quantization(parameters)
                if parameters["min"] and parameters["max"]:
                    with contextlib.suppress(ModelError):  # TFLM never reads them
                        low, high = (file.array(parameters[end], _SCALE) for end in ("min", "max"))
                        tensor.calibrated = low, high
                if code := parameters["details_type"]:
                    tensor.scheme = schema.names("QuantizationDetails").get(code, f"details {code}")
            if table["shape_signature"]:
                tensor.shape_signature = file.shape(table["shape_signature"]) or None
            if table["is_variable"]:  # TFLM ignores a variable's buffer
                tensor.is_variable = True
            elif (graph, index) in self._luts:
                tensor.data = self._expanded(tensor, table, self._luts.pop((graph, index)))
                tensor.storage = "compressed"
            elif dtype is not OPAQUE:
                tensor.data = self._constant(tensor, table)
                if table["sparsity"]:
                    with contextlib.suppress(ModelError):  # TFLM never reads it
                        tensor.sparsity = self._sparsity(tensor, table)
                # Blocks may fill the whole buffer, in another order than the dense one.
                if tensor.sparsity and tensor.sparsity.levels and tensor.size:
                    tensor.data, tensor.storage = None, "sparse"
        except ModelError as error:
            label = f"tensor {index} ({name[:200]!r})" if name else f"tensor {index}"
            raise ModelError(f"{label}: {error}") from None
        return tensor

    def _quantization(self, table: Table) -> Quantization | None:
        if not (table["scale"] and table["zero_point"]):
            return None
        scales = self._file.array(table["scale"], _SCALE)
        zero_points = self._file.array(table["zero_point"], _ZERO_POINT)
        if not (len(scales) and len(zero_points)):
            return None
        return Quantization(scales, zero_points, table["quantized_dimension"])

    def _blocks(self, tensor: Table, tensors: list[Tensor]) -> Blocks | None:
        details = self._file.table("QuantizationParameters", tensor["quantization"])["details"]
        table = self._file.table("BlockwiseQuantization", details) if details else None
        if table is None or table["block_shape"]:
            return None
        scales, zero_points = (
            _look_up(tensors, index, "tensor") if index >= 0 else None
            for index in (table["scales"], table["zero_points"])
        )
        return scales and Blocks(table["block_size"], scales, zero_points)

    def _constant(self, tensor: Tensor, table: Table) -> Array | None:
        start, size = self._buffer(table["buffer"])
        count = tensor.size
        if count and not size:
            return None
        is_int4 = tensor.special_type == "int4"
        needed = (count + 1) // 2 if is_int4 else count * tensor.dtype.itemsize
        if size < needed:
            if table["sparsity"]:
                tensor.storage = "sparse"
                return None
            cause = f"{tensor.type_name}{list(tensor.shape)} needs {needed} bytes"
            raise ModelError(f"{cause}, but its buffer has {size}")
        if self._has_offsets and size and not self._buffer_table(table["buffer"])["data"]:
            tensor.storage = "offset"
        if not is_int4:
            return np.ndarray(tensor.shape, tensor.dtype, self._file.data, start)
        if (start, count) not in self._unpacked:
            self._unpacked[start, count] = _unpack_int4(self._file.copy(start, needed), count)
        return self._unpacked[start, count].reshape(tensor.shape)

    def _sparsity(self, tensor: Tensor, table: Table) -> Sparsity:
        file, (start, size) = self._file, self._buffer(table["buffer"])
        sparsity = file.table("SparsityParameters", table["sparsity"])
        return Sparsity(
            np.ndarray(size // tensor.dtype.itemsize, tensor.dtype, file.data, start),
            file.numbers(sparsity["traversal_order"], _INDEX),
            file.numbers(sparsity["block_map"], _INDEX),
            [
                (self._indices(level, "array_segments"), self._indices(level, "array_indices"))
                if level["format"]
                else level["dense_size"]
                for level in self._tables("DimensionMetadata", sparsity["dim_metadata"])
            ],
        )

    def _indices(self, level: Table, field: str) -> Array:
        name, dtype = _look_up(schema.INDEX_VECTORS, level[f"{field}_type"] - 1, "index type")
        return self._file.array(self._file.table(name, level[field])["values"], dtype)

    def _expanded(self, tensor: Tensor, table: Table, lut: compression_metadata.Lut) -> Array:
        self._expanded_bytes += tensor.nbytes
        if self._expanded_bytes > MAX_MEMORY_BYTES:
            raise ModelError(f"the compressed tensors need over {MAX_MEMORY_BYTES} bytes")
        indices = self._file.copy(*self._buffer(table["buffer"]))
        values = self._file.copy(*self._buffer(lut.table_buffer))
        return compression_metadata.expand(tensor, indices, values, lut.index_bits)

    def _node(self, index: int, position: int, tensors: list[Tensor]) -> Node:
        op = ""
        try:
            table = self._file.table("Operator", position)
            op, is_custom, version = _look_up(self._ops, table["opcode_index"], "op code")
            node = Node(
                op,
                self._select(tensors, table["inputs"], optional=True),
                self._select(tensors, table["outputs"]),
                (self._custom_options if is_custom else self._builtin_options)(op, table),
                is_custom,
                version=version,
            )
            if table["intermediates"]:
                node.intermediates = self._select(tensors, table["intermediates"])
        except ModelError as error:
            label = f"node {index} ({op[:200]})" if op else f"node {index}"
            raise ModelError(f"{label}: {error}") from None
        return node

    def _custom_options(self, op: str, node: Table) -> dict[str, Any]:
        extent = self._file.extent(
            node["custom_options"],
            node["large_custom_options_offset"],
            node["large_custom_options_size"],
        )
        data = self._file.copy(*extent)
        if op in STRUCTS:
            return read_struct(op, data)
        return read_custom_options(data, self._file.budget)

    def _builtin_options(self, op: str, node: Table) -> dict[str, Any]:
        expected = schema.options_table(op)
        if not (expected and node[expected.union + "_type"] == expected.tag):
            return {}
        if not node[expected.union]:
            return {}
        options = self._file.table(expected.name, node[expected.union])
        for name, field in schema.fields(expected.name).items():
            if field.target == "string":
                options[name] = self._file.string(options[name])
            elif name == "quant_spec" and not options[name]:
                del options[name]  # so that writing the node again gives it none either
            elif field.target and field.element is not None:
                options[name] = self._file.numbers(options[name], field.element)
        return options

    def _signature(self, table: Table) -> Signature:
        inputs, outputs = (
            {
                self._file.string(entry["name"]): entry["tensor_index"]
                for entry in self._tables("TensorMap", table[side])
            }
            for side in ("inputs", "outputs")
        )
        key = self._file.string(table["signature_key"])
        return Signature(key, table["subgraph_index"], inputs, outputs)


def _is_valid(signature: Signature, graphs: list[Graph]) -> bool:
    # TFLM never reads signatures, so one that an editing tool left stale is merely dropped.
    return signature.graph < len(graphs) and all(
        index < len(graphs[signature.graph].tensors)
        for index in (*signature.inputs.values(), *signature.outputs.values())
    )
