"""The shapes that a caller asks of a model's inputs."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..errors import Refusal
from ..graph import Network, Shape
from ..program.builder import check_size
from .arguments import as_integer

InputShapes = Sequence[Sequence[int] | None] | Mapping[Any, Sequence[int]] | Sequence[int]


def resolve_input_shapes(network: Network, given: InputShapes | None) -> list[Shape]:
    """Returns a shape for each input, from those given in order, or by position or name."""
    inputs = network.graphs[0].inputs
    shapes = [tensor.shape for tensor in inputs]
    for position, shape in _by_position(network, given).items():
        if isinstance(shape, str | bytes) or not isinstance(shape, Iterable):
            raise TypeError(f"a shape is a sequence of integers, found {shape!r}")
        shapes[position] = tuple(as_integer(length, "a shape's length") for length in shape)
        try:
            check_size(shapes[position], inputs[position].dtype)
        except Refusal as refusal:
            raise ValueError(f"input {position}: {refusal.reason}") from None
    return shapes


def _by_position(network: Network, given: Any) -> dict[int, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        positions = {_position(network, key): shape for key, shape in given.items()}
        if len(positions) != len(given):
            raise ValueError(f"input_shapes names one input twice: {list(given)}")
        return positions
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise TypeError(f"input_shapes must be a list or dict of shapes, found {given!r}")
    shapes = list(given)
    if shapes and not any(shape is None or isinstance(shape, Iterable) for shape in shapes):
        shapes = [shapes]  # the lone input's
    if len(shapes) != (count := len(network.graphs[0].inputs)):
        raise ValueError(f"expected a shape for each of {count} inputs, found {len(shapes)}")
    return {position: shape for position, shape in enumerate(shapes) if shape is not None}


def _position(network: Network, key: Any) -> int:
    main = network.graphs[0]
    names = {
        name: main.inputs.index(main.tensors[index])
        for signature in network.signatures
        for name, index in signature.inputs.items()
        if signature.graph == 0 and main.tensors[index] in main.inputs
    }
    names |= {tensor.name: position for position, tensor in enumerate(main.inputs) if tensor.name}
    position = names.get(key, -1) if isinstance(key, str) else operator.index(key)
    if not 0 <= position < len(main.inputs):
        known = f", named {list(names)}" if names else ""
        raise ValueError(f"the model has {len(main.inputs)} inputs{known}, so no input {key!r}")
    return position
