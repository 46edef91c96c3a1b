"""A tensor, as the other runtimes describe it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._engine.graph import OPAQUE, Array, DType, Sparsity, Tensor

# TfLiteType, which is not the schema's numbering.
C_TYPES: dict[int, DType] = {
    code: np.dtype(name)
    for code, name in {
        1: "float32", 2: "int32", 3: "uint8", 4: "int64", 6: "bool", 7: "int16", 8: "complex64",
        9: "int8", 10: "float16", 11: "float64", 12: "complex128", 13: "uint64", 16: "uint32",
        17: "uint16",
    }.items()
}  # fmt: skip


def tensor_details(tensor: Tensor, index: int, shape: Sequence[int]) -> dict[str, Any]:
    is_per_tensor = tensor.quantization is not None and len(tensor.quantization.scales) == 1
    return {
        "name": tensor.name,
        "index": index,
        "shape": np.array(shape, np.int32),
        "shape_signature": np.array(tensor.shape_signature or shape, np.int32),
        "dtype": scalar_type(tensor),
        "quantization": (tensor.scale, tensor.zero_point) if is_per_tensor else (0.0, 0),
        "quantization_parameters": quantization_parameters(tensor) | _blocks(tensor),
        "sparsity_parameters": _sparsity(tensor.sparsity) if tensor.sparsity else {},
    }


def quantization_parameters(tensor: Tensor) -> dict[str, Any]:
    quantization = tensor.quantization
    return {
        "scales": np.array(quantization.scales if quantization else [], np.float32),
        "zero_points": np.array(quantization.zero_points if quantization else []).astype(np.int32),
        "quantized_dimension": quantization.axis if quantization else 0,
    }


def scalar_type(tensor: Tensor) -> Any:
    if tensor.dtype != OPAQUE:
        return tensor.dtype.type
    return np.bytes_ if tensor.special_type == "string" else np.object_


def _blocks(tensor: Tensor) -> dict[str, Any]:
    if tensor.blocks is None:
        return {"block_size": 0}
    return {
        "scales": _values(tensor.blocks.scales, np.float16),
        "zero_points": _values(tensor.blocks.zero_points, np.int32),
        "block_size": tensor.blocks.size,
    }


def _values(tensor: Tensor | None, dtype: Any) -> Array:
    return np.array([] if tensor is None or tensor.data is None else tensor.data, dtype).ravel()


def _sparsity(sparsity: Sparsity) -> dict[str, Any]:
    return {
        "traversal_order": np.array(sparsity.traversal_order, np.int32),
        "block_map": np.array(sparsity.block_map, np.int32),
        "dim_metadata": [_level(level) for level in sparsity.levels],
    }


def _level(level: int | tuple[Array, Array]) -> dict[str, Any]:
    if isinstance(level, int):
        return {"format": 0, "dense_size": level}
    segments, indices = (each.astype(np.int32) for each in level)
    return {"format": 1, "array_segments": segments, "array_indices": indices}
