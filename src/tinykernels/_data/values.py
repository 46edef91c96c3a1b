"""Real values, as a model's input stores them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from .._engine.graph import Array, Graph, Tensor
from .._engine.numerics.quantization import integer_range
from .._engine.runtime import affine
from .notes import caution, tell

_MANY = 0.01  # of a file's values


def is_quantized(port: Tensor) -> bool:
    return port.dtype.kind in "iu" and port.scale > 0


def quantized_input(graph: Graph) -> Tensor | None:
    # A converter leaves a float input in front of a QUANTIZE, unless told otherwise.
    port = graph.inputs[0]
    for node in graph.nodes:
        if port.dtype.kind == "f" and port in node.inputs and node.op != "SHAPE":
            if node.op not in ("QUANTIZE", "RESHAPE"):
                break
            port = node.outputs[0]
    return port if is_quantized(port) else None


def held_range(port: Tensor) -> tuple[float, float]:
    low, high = integer_range(port.dtype)
    return (low - port.zero_point) * port.scale, (high - port.zero_point) * port.scale


def saturating_bounds(port: Tensor) -> tuple[float, float]:
    # A range's own ends may lie a step outside it, since the zero point is rounded.
    (low, high), margin = held_range(port), 1.01 * port.scale
    return low - margin, high + margin


def count_saturated(real: Array, port: Tensor) -> int:
    low, high = saturating_bounds(port)
    return int(np.count_nonzero(real < low) + np.count_nonzero(real > high))


def stored(blocks: Iterable[Array], port: Tensor) -> Iterator[Array]:
    """Quantizes, and in the end warns if many values did not fit."""
    if not is_quantized(port):
        yield from (_unchanged(block, port) for block in blocks)
        return
    tell(f"quantized to {port.dtype} with scale {port.scale:.6g}, zero point {port.zero_point}")
    total = saturated = 0
    for block in blocks:
        total, saturated = total + block.size, saturated + count_saturated(block, port)
        yield affine.quantize(block, port.dtype, port.scale, port.zero_point)
    if saturated > _MANY * total:
        low, high = held_range(port)
        caution(
            f"{saturated / total:.0%} of its values saturate, since the input holds {low:.4g} to "
            f"{high:.4g}; are they in the units that the model was trained on?"
        )


def _unchanged(real: Array, port: Tensor) -> Array:
    values = affine.quantize(real, port.dtype, 0, 0)
    wrong = np.isinf(values) & np.isfinite(real) if port.dtype.kind == "f" else values != real
    if wrong.any():
        raise ValueError(f"{port} has no quantization, and cannot hold {real[wrong][0]:g}")
    return values
