"""Gives a float model the same data as its quantized form."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from ..._data.arrays.reader import Block
from ..._data.folders import InputFile
from ..._data.notes import muted, unheard
from ..._data.samples import in_step
from ..._data.setup import Setup
from ..._data.sources import InputStream
from ..._data.values import is_quantized
from ..._engine.graph import Array, Tensor
from ..answers.scores import real_values
from .matching import match_ports


class Pairing:
    """`places` has the quantized model's input for each of the float model's."""

    def __init__(self, real: Setup, quantized: Setup, head: int) -> None:
        ours, theirs = quantized.graph, real.graph
        if sum(map(is_quantized, theirs.tensors)) > sum(map(is_quantized, ours.tensors)):
            raise ValueError(
                f"{real.path}: it is the more quantized of the two; give the float model first"
            )
        real.follow_frontend_of(quantized)
        if quantized.reading.pixels is None and quantized.images.problem is None:
            real.images.pixels = quantized.images.pixels
        self.real, self.quantized = real, quantized
        self.places = [k for k in match_ports(theirs.inputs, ours.inputs) if k is not None]
        real_head = match_ports(ours.outputs, theirs.outputs)[head]
        if real_head is None or not len(self.places) == len(ours.inputs) == len(theirs.inputs):
            raise ValueError(
                f"the models do not fit each other: {real.model!r}, {quantized.model!r}"
            )
        self.real_head = real_head

    def real_stream(self, file: InputFile) -> InputStream:
        """Returns a file as the float model's inputs alone."""
        return _RealStream(**vars(self.quantized.stream(file)), pairing=self)

    def both_inputs(self, stream: InputStream, blocks: Iterator[Block]) -> Iterator[Block]:
        """Adds the float model's inputs to the stream's blocks, of which none has been read."""
        ports = self.quantized.graph.inputs, self.real.graph.inputs
        images: list[Array] = []
        stream.watch_image = images.append
        blocks = itertools.chain([next(blocks)], blocks)  # now it knows what the file holds
        if stream.is_stored:
            return (block + self._dequantized(block) for block in blocks)
        if images and ports[0][0].shape == ports[1][0].shape:  # then it is decoded only once
            with muted():
                return iter([(*next(blocks), self.real.images.step_of(images[0]))])
        return in_step(blocks, unheard(iter(self.real.stream(stream.file))))

    def _dequantized(self, block: Block) -> Block:
        def converted(place: int, port: Tensor) -> Array:
            values = block[place].reshape(-1, *port.shape)
            if port.dtype == values.dtype:
                return values
            return real_values(values, self.quantized.graph.inputs[place]).astype(port.dtype)

        return tuple(map(converted, self.places, self.real.graph.inputs))


@dataclass(kw_only=True)
class _RealStream(InputStream):
    pairing: Pairing

    def __iter__(self) -> Iterator[Block]:
        for block in self.pairing.both_inputs(self, super().__iter__()):
            yield block[len(self.pairing.places) :]
