"""Writes a .tflite file. Equal networks give equal bytes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._native.float_mode import default_float_mode
from ..graph import UINT8, Array, Graph, Network, Node, Signature, Sparsity, Tensor
from . import schema
from .flexbuffer import write_custom_options
from .struct_options import STRUCTS, write_struct

_BUFFER_ALIGNMENT = 16
_LAST_DEPRECATED_CODE = 127
_FIRST_VERSIONS = {"BROADCAST_TO": 2}  # LiteRT has no version 1 of it; TFLM ignores versions


@default_float_mode()
def write(network: Network) -> bytes:
    return _Writer().model(network)


def _pack_int4(values: Array) -> bytes:
    if values.size and not -8 <= values.min() <= values.max() <= 7:
        raise ValueError("int4 values must lie between -8 and 7")
    nibbles = np.append(values, [0] * (values.size % 2)).astype(np.int8).view(UINT8) & 15
    return bytes((nibbles[::2] | nibbles[1::2] << 4).tobytes())


class _Writer:
    """Methods return the builder's offset of what they wrote."""

    def __init__(self) -> None:
        import flatbuffers

        self._builder = flatbuffers.Builder(4096)
        self._buffers = {b"": 0}  # by convention, buffer 0 is empty
        self._ops: dict[tuple[str, bool, int], int] = {}

    def model(self, network: Network) -> bytes:
        graphs = [self._graph(graph) for graph in network.graphs]
        metadata = [
            self._table("Metadata", name=name, buffer=self._buffer_index(data))
            for name, data in network.metadata.items()
        ]
        model = self._table(
            "Model",
            version=schema.VERSION,
            operator_codes=self._vector(self._op_code(*op) for op in self._ops),
            subgraphs=self._vector(graphs),
            description=network.description or None,
            buffers=self._vector(map(self._buffer, self._buffers)),
            metadata=self._vector(metadata),
            signature_defs=self._vector(map(self._signature, network.signatures)),
        )
        self._builder.Finish(model, file_identifier=schema.IDENTIFIER)
        return bytes(self._builder.Output())

    def _table(self, table: str, /, **values: Any) -> int:
        """Takes numbers, strings, sequences of numbers and offsets, and leaves out None."""
        builder, fields, slots = self._builder, schema.fields(table), []
        for name, value in values.items():
            if name not in fields:
                known = ", ".join(fields) or "none"
                raise ValueError(f"{table} has no field {name!r}; its fields are: {known}")
            field = fields[name]
            if value is None:
                continue
            if isinstance(value, str) and field.kind == schema.REFERENCE:
                value = builder.CreateString(value)
            elif field.element is not None and not isinstance(value, _Offset):
                value = builder.CreateNumpyVector(np.array(value, field.element, ndmin=1))
            elif isinstance(value, np.generic):
                value = value.item()
            slots.append((name, field, value))
        builder.StartObject(max((field.slot + 1 for _, field, _ in slots), default=0))
        for name, (slot, kind, default, _), value in slots:
            try:
                # No default for floats, or -0.0 would be left out as equal to 0.0.
                default = None if kind == "Float32" else default
                getattr(builder, f"Prepend{kind}Slot")(slot, value, default)
            except Exception as error:
                raise ValueError(f"{table}.{name} cannot hold {value!r}: it is {kind}") from error
        return int(builder.EndObject())

    def _vector(self, tables: Iterable[int]) -> int:
        offsets = list(tables)
        self._builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self._builder.PrependUOffsetTRelative(offset)
        return int(self._builder.EndVector())

    def _bytes(self, data: bytes) -> _Offset:
        self._builder.Prep(_BUFFER_ALIGNMENT, len(data))
        return _Offset(self._builder.CreateByteVector(data))

    def _buffer_index(self, data: bytes) -> int:
        return self._buffers.setdefault(data, len(self._buffers))

    def _buffer(self, data: bytes) -> int:
        return self._table("Buffer", data=self._bytes(data) if data else None)

    def _op_code(self, op: str, is_custom: bool, version: int) -> int:
        code = schema.builtin_code("CUSTOM" if is_custom else op)
        return self._table(
            "OperatorCode",
            builtin_code=code,
            custom_code=op if is_custom else None,
            version=max(version, _FIRST_VERSIONS.get(op, 1)),
            deprecated_builtin_code=min(code, _LAST_DEPRECATED_CODE),
        )

    def _graph(self, graph: Graph) -> int:
        index: dict[Tensor | None, int] = {t: k for k, t in enumerate(graph.tensors)}
        index[None] = -1
        try:
            return self._table(
                "SubGraph",
                tensors=self._vector(self._tensor(tensor, index) for tensor in graph.tensors),
                inputs=[index[tensor] for tensor in graph.inputs],
                outputs=[index[tensor] for tensor in graph.outputs],
                operators=self._vector(self._node(node, index) for node in graph.nodes),
                name=graph.name or None,
            )
        except KeyError as error:
            raise ValueError(f"the graph uses {error.args[0]} but does not list it") from None

    def _tensor(self, tensor: Tensor, index: dict[Tensor | None, int]) -> int:
        fields: dict[str, Any] = dict(zip(("min", "max"), tensor.calibrated or (), strict=False))
        if q := tensor.quantization:
            fields |= {
                "scale": q.scales,
                "zero_point": q.zero_points,
                "quantized_dimension": q.axis,
            }
        if blocks := tensor.blocks:
            fields["details_type"] = schema.ENUMS["QuantizationDetails"]["BlockwiseQuantization"]
            fields["details"] = self._table(
                "BlockwiseQuantization",
                scales=index[blocks.scales],
                zero_points=index[blocks.zero_points],
                block_size=blocks.size,
            )
        quantization = self._table("QuantizationParameters", **fields) if fields else None
        return self._table(
            "Tensor",
            shape=tensor.shape,
            buffer=self._buffer_index(_stored_bytes(tensor)),
            name=tensor.name,
            quantization=quantization,
            shape_signature=tensor.shape_signature,
            type=schema.tensor_type_code(tensor.type_name),
            is_variable=tensor.is_variable,
            has_rank=True,
            sparsity=tensor.sparsity and self._sparsity(tensor.sparsity),
        )

    def _sparsity(self, sparsity: Sparsity) -> int:
        return self._table(
            "SparsityParameters",
            traversal_order=sparsity.traversal_order,
            block_map=sparsity.block_map,
            dim_metadata=self._vector(map(self._level, sparsity.levels)),
        )

    def _level(self, level: int | tuple[Array, Array]) -> int:
        if isinstance(level, int):
            return self._table("DimensionMetadata", dense_size=level)
        fields = {}
        for field, values in zip(("array_segments", "array_indices"), level, strict=True):
            kind = [dtype for _, dtype in schema.INDEX_VECTORS].index(values.dtype)
            fields[field] = self._table(schema.INDEX_VECTORS[kind][0], values=values)
            fields[f"{field}_type"] = kind + 1
        return self._table("DimensionMetadata", format=1, **fields)

    def _node(self, node: Node, index: dict[Tensor | None, int]) -> int:
        return self._table(
            "Operator",
            opcode_index=self._ops.setdefault(
                (node.op, node.is_custom, node.version), len(self._ops)
            ),
            inputs=[index[tensor] for tensor in node.inputs],
            outputs=[index[tensor] for tensor in node.outputs],
            intermediates=[index[tensor] for tensor in node.intermediates] or None,
            **self._options(node),
        )

    def _options(self, node: Node) -> dict[str, int]:
        if not node.options:
            return {}
        if node.is_custom and node.op in STRUCTS:
            return {"custom_options": self._bytes(write_struct(node.op, node.options))}
        if node.is_custom:
            return {"custom_options": self._bytes(write_custom_options(node.options))}
        table = schema.options_table(node.op)
        if table is None:
            raise ValueError(f"{node.op} takes no options, but has {', '.join(node.options)}")
        return {
            table.union: self._table(table.name, **node.options),
            table.union + "_type": table.tag,
        }

    def _signature(self, signature: Signature) -> int:
        inputs, outputs = (
            self._vector(self._table("TensorMap", name=n, tensor_index=k) for n, k in side.items())
            for side in (signature.inputs, signature.outputs)
        )
        return self._table(
            "SignatureDef",
            inputs=inputs,
            outputs=outputs,
            signature_key=signature.key,
            subgraph_index=signature.graph,
        )


class _Offset(int):
    """A vector of bytes that is already written."""


def _stored_bytes(tensor: Tensor) -> bytes:
    if tensor.sparsity is not None:
        return tensor.sparsity.values.tobytes()
    if tensor.data is None:
        return b""
    if tensor.data.size != tensor.size or tensor.data.dtype.name != tensor.dtype.name:
        found = f"{tensor.data.dtype.name}{list(tensor.data.shape)}"
        raise ValueError(f"the constant {tensor} holds {found}")
    if tensor.special_type == "int4":
        return _pack_int4(tensor.data.reshape(-1))
    return tensor.data.astype(tensor.dtype.newbyteorder("<"), copy=False).tobytes()
