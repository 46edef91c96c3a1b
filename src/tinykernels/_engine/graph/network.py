"""What a model says, free of any file format: tensors, nodes and graphs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
DType = np.dtype[Any]
Shape = tuple[int, ...]

BOOL = np.dtype(np.bool_)
INT8 = np.dtype(np.int8)
INT16 = np.dtype(np.int16)
INT32 = np.dtype(np.int32)
INT64 = np.dtype(np.int64)
UINT8 = np.dtype(np.uint8)
UINT16 = np.dtype(np.uint16)
UINT32 = np.dtype(np.uint32)
UINT64 = np.dtype(np.uint64)
FLOAT16 = np.dtype(np.float16)
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
COMPLEX64 = np.dtype(np.complex64)
OPAQUE = np.dtype("V1")  # resources, strings and variants, which hold no numbers

SIGNAL_TYPE_CODES = {FLOAT32: 0, INT32: 2, INT16: 7}  # as the option T of signal ops holds them


@dataclass(eq=False, slots=True)
class Quantization:
    """real = scale * (stored - zero point), for a whole tensor or per channel along `axis`."""

    scales: Array  # float32; never empty
    zero_points: Array  # int64; never empty; files may hold fewer than there are scales
    axis: int = 0

    @classmethod
    def of(cls, scale: Any, zero_point: Any = 0, axis: int = 0) -> Quantization:
        scales = np.atleast_1d(np.asarray(scale, np.float32))
        return cls(scales, np.full(scales.shape, zero_point, np.int64), axis)


@dataclass(eq=False, slots=True)
class Sparsity:
    """A pruned constant, as the file has it. Nothing here has been checked."""

    values: Array
    traversal_order: list[int]
    block_map: list[int]
    levels: list[int | tuple[Array, Array]]  # a dense one's length, or segments and indices


@dataclass(eq=False, slots=True)
class Blocks:
    """Blockwise quantization, as the file has it. Nothing here has been checked."""

    size: int  # of the runs of a row that share a scale
    scales: Tensor
    zero_points: Tensor | None = None


@dataclass(eq=False, slots=True)
class Tensor:
    """An edge of a graph. Tensors compare by identity."""

    shape: Shape
    dtype: DType
    quantization: Quantization | None = None
    data: Array | None = None  # a constant's value, in `shape` and `dtype`
    name: str = ""
    is_variable: bool = False  # state that ops update in place, such as an LSTM's cell
    infer_shape: bool = False  # `shape` is a placeholder: the producing op decides
    # The file's type where NumPy has none: "int4" (unpacked to INT8), or "resource", "string",
    # "variant" and so on (OPAQUE).
    special_type: str | None = None
    shape_signature: Shape | None = None  # -1 where the converter left a dimension open
    # Set on an input of one axis whose rows are windows on a single signal, this many elements
    # apart. `run` then takes that signal. No file can say this.
    hop: int = 0
    # How a constant is kept, if not plainly in the flatbuffer: "offset" (after it), "compressed",
    # or, with no `data`, "external" (in another file) or "sparse".
    storage: str = ""
    signature_name: str = ""  # of an input or output, in the first signature of its graph
    sparsity: Sparsity | None = None
    # The schema's name for a quantization that `quantization` cannot describe, such as
    # "BlockwiseQuantization". Only LiteRT's ops take such a tensor, and only one with `blocks`.
    scheme: str = ""
    blocks: Blocks | None = None
    calibrated: tuple[Array, Array] | None = None  # the file's min and max, which no op reads

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def scale(self) -> float:
        """Returns the first scale: a float32, widened. Zero if there is none, as in TFLM."""
        return 0.0 if self.quantization is None else float(self.quantization.scales[0])

    @property
    def zero_point(self) -> int:
        return 0 if self.quantization is None else int(self.quantization.zero_points[0])

    @property
    def type_name(self) -> str:
        return self.special_type or self.dtype.name

    def like(self, shape: Sequence[int] | None = None) -> Tensor:
        """Returns a new tensor for values of the same type and quantization."""
        return Tensor(self.shape if shape is None else tuple(shape), self.dtype, self.quantization)

    def __str__(self) -> str:
        name = f"{self.name!r} " if self.name else ""
        return f"{name}{self.type_name}{list(self.shape)}"


@dataclass(eq=False, slots=True)
class Node:
    """One application of an op."""

    op: str  # the schema's name for a builtin, else the custom code
    inputs: list[Tensor | None]  # None for an optional input left out
    outputs: list[Tensor]
    # A builtin's options under the schema's snake_case names, with enums as their numbers; empty
    # if the file has no options table. A custom op's flexbuffer map, in the order of its keys.
    options: dict[str, Any] = field(default_factory=dict)
    is_custom: bool = False
    intermediates: list[Tensor] = field(default_factory=list)
    version: int = 1  # of the op, as the file states it; TFLM ignores it

    def input_at(self, index: int) -> Tensor | None:
        """Returns None for an input that is left out, also by ending the list before it."""
        return self.inputs[index] if index < len(self.inputs) else None

    def input_shape(self, index: int) -> Shape:
        return tensor.shape if (tensor := self.inputs[index]) else ()

    def option_at(self, position: int) -> Any:
        # TFLM reads a custom op's options by their place among the sorted keys, not by name.
        return self.options[sorted(self.options)[position]]


@dataclass(eq=False, slots=True)
class Graph:
    """Nodes in execution order, with the tensors that enter and leave."""

    nodes: list[Node]
    inputs: list[Tensor]
    outputs: list[Tensor]
    tensors: list[Tensor] = field(default_factory=list)  # by index; collected if not given
    name: str = ""

    def __post_init__(self) -> None:
        if not self.tensors:
            used = (t for n in self.nodes for t in (*n.inputs, *n.outputs, *n.intermediates) if t)
            self.tensors = list(dict.fromkeys((*self.inputs, *used, *self.outputs)))
            blocks = [tensor.blocks for tensor in self.tensors if tensor.blocks]
            parts = (t for each in blocks for t in (each.scales, each.zero_points) if t)
            self.tensors = list(dict.fromkeys((*self.tensors, *parts)))


@dataclass(eq=False, slots=True)
class Signature:
    """A named entry point, which gives names to tensor indices of one graph."""

    key: str
    graph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


@dataclass(eq=False, slots=True)
class Network:
    """A whole model. The first graph is the main one; control flow ops call the others."""

    graphs: list[Graph]
    signatures: list[Signature] = field(default_factory=list)
    metadata: dict[str, bytes] = field(default_factory=dict)
    description: str = ""
    # If it was read from a file, whose size bounds what loading may take.
    file_bytes: int | None = field(default=None, compare=False)

    def all_nodes(self) -> Iterator[Node]:
        return (node for graph in self.graphs for node in graph.nodes)

    def with_shapes(self, shapes: dict[Tensor, Shape]) -> Network:
        """Returns a copy in which these tensors have other shapes. Nothing ever edits a network."""
        new: dict[Any, Tensor] = {t: replace(t, shape=shape) for t, shape in shapes.items()}

        def swapped(owner: Any, *lists: str) -> Any:
            changes = {name: [new.get(t, t) for t in getattr(owner, name)] for name in lists}
            return replace(owner, **changes)

        graphs = [swapped(graph, "inputs", "outputs", "tensors") for graph in self.graphs]
        for graph in graphs:
            graph.nodes = [swapped(n, "inputs", "outputs", "intermediates") for n in graph.nodes]
        return replace(self, graphs=graphs)
