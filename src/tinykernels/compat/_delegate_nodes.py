"""The Python half of _native/bridge/delegate.c: LiteRT's nodes as one-node graphs."""

from __future__ import annotations

import array
import weakref
from typing import Any, NamedTuple

import numpy as np

from .._engine import tflite
from .._engine.errors import ModelError
from .._engine.graph import Graph, Network, Node, Quantization, Tensor
from .._engine.targets import TFLM
from ._bits import Bits
from ._log import logger
from ._session import Session
from ._tensor_details import C_TYPES

_POOL_OPTIONS = (
    "padding", "stride_w", "stride_h", "filter_width", "filter_height", "fused_activation_function",
)  # fmt: skip
_BUILTINS = {
    1: ("AVERAGE_POOL_2D", _POOL_OPTIONS),
    12: ("L2_POOL_2D", _POOL_OPTIONS),
    17: ("MAX_POOL_2D", _POOL_OPTIONS),
    27: ("SVDF", ("rank", "fused_activation_function")),
}


class _LiteNode(NamedTuple):
    """As the C half describes it. A tensor is a tuple that starts with its index, or None."""

    position: int
    code: int
    custom_name: bytes
    options: bytes
    inputs: list[Any]
    outputs: list[Any]

    @property
    def name(self) -> str:
        return self.custom_name.decode(errors="replace") or _BUILTINS[self.code][0]


class _DelegatedNode:
    def __init__(self, delegate: int) -> None:
        self.delegate = delegate
        self.inputs: list[Any] | None = None  # as they were prepared
        self.prepared: tuple[Session, dict[Tensor, int]] | None = None


_kernels: weakref.WeakSet[_DelegatedNode] = weakref.WeakSet()


def is_supported(description: tuple[Any, ...] | None) -> bool:
    if description is None:
        return False
    node = _LiteNode(*description)
    name = node.name
    if node.custom_name and not (
        name.startswith("Signal") or name in ("Roll", "MaxPool3D", "AveragePool3D")
    ):
        return False
    try:
        _compile(node)
    except ModelError as error:
        # LiteRT can run a builtin itself. Of a custom op it will only say that it is unresolved.
        log = logger.warning if node.custom_name else logger.info
        log("tinykernels leaves node %d to LiteRT: %s", node.position, error)
        return False
    return True


def new_kernel(delegate: int) -> _DelegatedNode:
    _kernels.add(kernel := _DelegatedNode(delegate))
    return kernel


def reset(delegate: int) -> None:
    for kernel in list(_kernels):
        if kernel.delegate == delegate and kernel.prepared is not None:
            kernel.prepared[0].instance.reset()


def prepare(
    kernel: _DelegatedNode, description: tuple[Any, ...]
) -> bytes | tuple[int, bytes, list[Any]]:
    """Returns the tk_machine, its ports' tensor indices, and the outputs' shapes; or else what is
    wrong.
    """
    node = _LiteNode(*description)
    # LiteRT prepares every node again after any resize. An unchanged one keeps its state.
    if kernel.prepared is None or kernel.inputs != node.inputs:
        try:
            kernel.prepared, kernel.inputs = _compile(node), node.inputs
        except ModelError as error:
            return str(error).encode(errors="replace")
    session, indices = kernel.prepared
    graph = session.graph
    shapes = [
        (indices[tensor], array.array("i", port.shape).tobytes())
        for tensor, port in zip(graph.outputs, session.program.outputs, strict=True)
        if not tensor.is_variable
    ]
    ports = array.array("i", [indices[tensor] for tensor in graph.inputs + graph.outputs])
    return session.instance.lend_to_c(), ports.tobytes(), shapes


def _compile(lite: _LiteNode) -> tuple[Session, dict[Tensor, int]]:
    if None in lite.outputs:
        raise ModelError("an output is missing")
    tensors = {t[0]: _tensor(*t[1:]) for t in lite.inputs + lite.outputs if t is not None}
    inputs = [None if t is None else tensors[t[0]] for t in lite.inputs]
    outputs = [tensors[t[0]] for t in lite.outputs]
    node = Node(lite.name, inputs, outputs, _options(lite), is_custom=bool(lite.custom_name))
    # A variable stays in LiteRT's memory, as an input and an output, so that LiteRT can reset it.
    fed = [tensor for tensor in dict.fromkeys(inputs) if tensor and tensor.data is None]
    variables = [tensor for tensor in fed if tensor.is_variable]
    session = Session(Network([Graph([node], fed, outputs + variables)]), Bits(TFLM))
    try:
        session.allocate()
    except ModelError:  # the outputs' shapes may be from before a resize
        for tensor in outputs:
            tensor.infer_shape = True
        session.allocate()
    return session, {tensor: index for index, tensor in tensors.items()}


def _options(lite: _LiteNode) -> dict[str, Any]:
    if lite.custom_name:
        return tflite.read_custom_options(lite.options)
    options = dict(zip(_BUILTINS[lite.code][1], array.array("i", lite.options), strict=True))
    if "padding" in options:
        options["padding"] -= 1  # LiteRT's enum starts with "unknown"
    return options


def _tensor(
    code: int,
    dims: bytes,
    scale: float,
    zero_point: int,
    data: bytes | None,
    is_variable: int,
    name: bytes,
) -> Tensor:
    text, shape = name.decode(errors="replace"), tuple(array.array("i", dims))
    if code not in C_TYPES:
        raise ModelError(f"the tensor {text!r} has a type that holds no numbers, or an unknown one")
    quantization = Quantization.of(scale, zero_point) if scale else None
    tensor = Tensor(shape, C_TYPES[code], quantization, name=text, is_variable=bool(is_variable))
    if data is not None:
        if len(data) < tensor.nbytes or tensor.size < 0:
            raise ModelError(f"the constant {tensor} has only {len(data)} bytes")
        tensor.data = np.frombuffer(data, tensor.dtype, tensor.size).reshape(shape)
    return tensor
