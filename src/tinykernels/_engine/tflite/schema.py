"""The facts of the .tflite schema: its enums, and the layout of its tables.

They stand in schema.json, which tools/write_schema.py writes from LiteRT's bindings.
"""

from __future__ import annotations

import json
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..graph import INT8, OPAQUE, DType

IDENTIFIER = b"TFL3"
VERSION = 3
REFERENCE = "UOffsetTRelative"  # the kind of a field that points to a table, vector or string
# The members of the union SparseIndexVector, whose tags start at 1.
INDEX_VECTORS = [(f"{name}Vector", np.dtype(name.lower())) for name in ("Int32", "Uint16", "Uint8")]

_NUMPY_TYPES = {
    *("bool", "float16", "float32", "float64", "complex64", "complex128"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
_FACTS = json.loads(Path(__file__).with_name("schema.json").read_bytes())
ENUMS: dict[str, dict[str, int]] = _FACTS["enums"]
TABLES: dict[str, dict[str, list[Any]]] = _FACTS["tables"]

# Every other op's options table is named after the op.
_SHARED_OPTIONS = {
    "L2NormOptions": "L2_NORMALIZATION",
    "MaximumMinimumOptions": "MAXIMUM MINIMUM",
    "Pool2DOptions": "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
    "RandomOptions": "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM",
    "ReducerOptions": "MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM",
    "SequenceRNNOptions": "UNIDIRECTIONAL_SEQUENCE_RNN",
    "Conv3DOptions": "CONV_3D_TRANSPOSE",
}


class Field(NamedTuple):
    slot: int
    kind: str  # as flatbuffers names it: "Int8", "Float32", "Bool", ... or REFERENCE
    default: Any
    target: str = ""  # of a reference: "string", a table, a union, or "[element]" for a vector

    @property
    def element(self) -> DType | None:
        """Returns the type of the numbers, if the field is a vector of numbers."""
        name = self.target.strip("[]")
        return np.dtype(name).newbyteorder("<") if name in _NUMPY_TYPES else None


# The metadata COMPRESSION_METADATA has a schema of its own, which is TFLM's and not LiteRT's.
_COMPRESSION_TABLES: dict[str, dict[str, list[Any]]] = {
    "Compression": {"schema_version": [0, "Uint32", 1], "subgraphs": [1, REFERENCE, 0]},
    "CompressedSubgraph": {"lut_tensors": [0, REFERENCE, 0]},
    "LutTensor": {
        "tensor": [0, "Int32", 0],
        "value_buffer": [1, "Uint32", 0],
        "index_bitwidth": [2, "Uint8", 0],
    },
}


class OptionsTable(NamedTuple):
    name: str
    union: str  # the field of Operator that points to the table
    tag: int  # the value of the field `union + "_type"`


@cache
def fields(table: str) -> dict[str, Field]:
    """Returns a table's fields under their snake_case names."""
    facts = _COMPRESSION_TABLES.get(table) or TABLES[table]
    return {name: Field(*field) for name, field in facts.items()}


@cache
def names(enum: str) -> dict[int, str]:
    """Returns an enum's names by number."""
    return {number: name for name, number in ENUMS[enum].items()}


def builtin_name(code: int) -> str:
    return names("BuiltinOperator").get(code) or f"BUILTIN_{code}"


def builtin_code(op: str) -> int:
    if unknown := re.fullmatch(r"BUILTIN_(\d+)", op):
        return int(unknown[1])
    if op not in ENUMS["BuiltinOperator"]:
        raise ValueError(f"{op!r} is not a builtin op")
    return ENUMS["BuiltinOperator"][op]


@cache
def _options_tables() -> dict[str, OptionsTable]:
    tables = {}
    for enum, union in (
        ("BuiltinOptions", "builtin_options"),
        ("BuiltinOptions2", "builtin_options2"),
    ):
        for name, tag in ENUMS[enum].items():
            for op in (name.removesuffix("Options"), *_SHARED_OPTIONS.get(name, "").split()):
                tables[op.replace("_", "").upper()] = OptionsTable(name, union, tag)
    return tables


@lru_cache(maxsize=1024)
def options_table(op: str) -> OptionsTable | None:
    """Returns where a builtin op keeps its options, if it has any."""
    return _options_tables().get(op.replace("_", ""))


@cache
def tensor_type(code: int) -> tuple[DType, str | None]:
    """Returns the `dtype` and `special_type` of a Tensor."""
    name = names("TensorType").get(code, f"type_{code}").lower()
    if name in _NUMPY_TYPES:
        return np.dtype(name), None
    return INT8 if name == "int4" else OPAQUE, name


def tensor_type_code(type_name: str) -> int:
    if unknown := re.fullmatch(r"type_(-?\d+)", type_name):
        return int(unknown[1])
    codes = ENUMS["TensorType"]
    if type_name.upper() not in codes:
        raise ValueError(f"a .tflite file cannot hold tensors of type {type_name}")
    return codes[type_name.upper()]
