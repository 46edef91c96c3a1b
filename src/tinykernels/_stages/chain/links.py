"""From what one stage gives to what the next takes: more frames, another type or another scale."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._engine.graph import FLOAT32, INT8, INT16, INT32, UINT8, UINT16, Quantization, Tensor
from ..audio.builder import Nodes
from ..audio.cepstrum import CepstrumSettings, coefficients_graph
from ..audio.nodes import constant
from ..audio.quantize import FEATURE_UNIT, Method, quantize_features
from .piece import Assembly, Piece


def frames_taken(before: Piece, after: Piece) -> int:
    """Returns how many calls of `before` fill the inputs of `after`."""
    sizes = [y.size for y in before.outputs]
    if s := before.cepstrum:
        sizes = [sizes[0] // s.num_bands * s.num_coefficients]
    if len(sizes) == len(after.inputs) and all(sizes):
        ratios = {divmod(x.size, size) for x, size in zip(after.inputs, sizes, strict=True)}
        frames, left_over = ratios.pop()
        if frames and not left_over and not ratios:
            return frames
    raise ValueError(
        f"it takes {', '.join(map(str, after.inputs)) or 'no input'}, which is no whole number of "
        f"the {' and '.join(map(str, sizes)) or 0} values that the stage before gives"
    )


def joined(before: Piece, after: Piece, hop: int, method: Method, assembly: Assembly) -> Piece:
    # `before` runs `hop` times for each call of `after`, which sees its newest frames.
    frames = frames_taken(before, after)
    sizes = [frames * y.size for y in before.outputs]
    before = assembly.repeated(before, hop)
    sources = list(map(Tensor.like, before.outputs)) if before.ready else before.outputs
    nodes = Nodes()
    for source, size, port in zip(sources, sizes, after.inputs, strict=True):
        x = assembly.window(nodes, source, size)
        if before.cepstrum:
            x = coefficients(nodes, x, before.cepstrum)
        elif before.gives_features and not after.keeps_values:
            x = _scaled_features(nodes, x, port, method)
        nodes.reshape(_converted(nodes, x, port), port)

    rest = replace(after, nodes=_in_turn(nodes, after.nodes), inputs=sources)
    if before.ready:
        rest = assembly.gated(rest, before.ready, before.outputs)
    return replace(
        rest,
        nodes=_in_turn(before.nodes, rest.nodes),
        inputs=before.inputs,
        gives_features=after.gives_features or (before.gives_features and after.keeps_values),
    )


def _in_turn(first: Nodes, second: Nodes) -> Nodes:
    # A model's opening CALL_ONCE stays in front, where our compiler runs it at load time.
    opening = second[:1] if second and second[0].op == "CALL_ONCE" else []
    return Nodes(opening + first + second[len(opening) :])


def coefficients(nodes: Nodes, bands: Tensor, settings: CepstrumSettings) -> Tensor:
    graph = coefficients_graph(settings, bands.size // settings.num_bands)
    nodes.reshape(bands, graph.inputs[0])
    nodes += graph.nodes
    return graph.outputs[0]


def _scaled_features(nodes: Nodes, x: Tensor, port: Tensor, method: Method) -> Tensor:
    # A table gives each method's exact rounding, which QUANTIZE would not.
    if port.dtype == FLOAT32:
        return nodes.arithmetic("MUL", nodes.cast(x, FLOAT32), FEATURE_UNIT)
    if port.dtype in (INT16, INT32):
        return nodes.reshape(nodes.cast(x, port.dtype), port.like())
    if port.dtype != INT8:
        raise TypeError(f"features cannot become {port}")
    every = np.arange(1 << 16, dtype=UINT16)
    table = quantize_features(every, method, scale=port.scale, zero_point=port.zero_point)
    table = table[: table.argmax() + 1]
    indices = nodes.arithmetic("MINIMUM", nodes.cast(x, INT32), len(table) - 1)
    levels = replace(constant(table), quantization=port.quantization)
    return nodes.op("GATHER", [levels, indices], port.like(x.shape), axis=0)


def _converted(nodes: Nodes, x: Tensor, port: Tensor) -> Tensor:
    """Keeps the real values."""
    is_same = (x.scale, x.zero_point) == (port.scale, port.zero_point)
    if x.dtype == port.dtype and (is_same or x.dtype == FLOAT32 or not (x.scale and port.scale)):
        return x
    if not (x.scale or x.dtype == FLOAT32) or not (port.scale or port.dtype == FLOAT32):
        raise TypeError(f"it takes {port}, and without a scale {x.dtype} cannot become that")
    if port.dtype == FLOAT32:
        return nodes.op("DEQUANTIZE", [x], port.like(x.shape))
    if UINT8 in (x.dtype, port.dtype) and INT8 not in (x.dtype, port.dtype):
        x = nodes.op("QUANTIZE", [x], _signed(x if x.dtype == UINT8 else port.like(x.shape)))
        return _converted(nodes, x, port)
    return nodes.op("QUANTIZE", [x], port.like(x.shape))


def _signed(x: Tensor) -> Tensor:
    # TFLM converts uint8 only to and from int8.
    return Tensor(x.shape, INT8, Quantization.of(x.scale, x.zero_point - 128))
