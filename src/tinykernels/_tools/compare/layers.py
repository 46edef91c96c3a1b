"""What quantization cost: a float model and its quantized form on the same files."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ..._data.arrays.reader import Block, rebatched, rows_per_block
from ..._data.folders import InputFile
from ..._data.notes import muted, tell
from ..._data.samples import in_step
from ..._data.setup import Setup
from ..._data.sources import InputStream
from ..._data.values import is_quantized, saturating_bounds
from ..._engine.compiler import compile_model
from ..._engine.graph import FLOAT32, Array, Tensor
from ..._engine.runtime.program import Program
from ..._engine.runtime.stateful import program_of
from ..._native import add_noise
from ..answers.classes import Classes
from ..answers.scores import MainOutput, real_values
from ..runner import FileJob, Outcome, Steps
from .comparison import Comparison, Layer
from .matching import count_layers, match_layers, match_ports


class Tally(NamedTuple):
    steps: int
    agree: int
    sums: Array  # for each layer: the squares of signal and noise, and the saturated values


class Comparer(FileJob[Tally]):
    """`setup` is the quantized model's."""

    needs_streams = True

    def __init__(self, real: Setup, quantized: Setup, output: MainOutput) -> None:
        _check_order(real, quantized)
        real.follow_frontend_of(quantized)
        if quantized.reading.pixels is None and quantized.images.problem is None:
            real.images.pixels = quantized.images.pixels
        super().__init__(quantized)
        self._real, self.classes = real, Classes(output)
        self.counts_answers = output.is_classifier and output.is_settled
        if not output.is_settled:
            tell(f"no answers are counted: {output.question()}")
        elif not output.is_classifier:
            tell(f"no answers are counted: {output.head.doubt()}")
        ours, theirs = quantized.graph, real.graph
        self._places = [k for k in match_ports(theirs.inputs, ours.inputs) if k is not None]
        answer = match_ports(ours.outputs, theirs.outputs)[self.classes.output.position]
        if answer is None or not len(self._places) == len(ours.inputs) == len(theirs.inputs):
            raise ValueError(
                f"the models do not fit each other: {real.model!r}, {quantized.model!r}"
            )

        matched = match_layers(ours, theirs)
        self.unmatched = count_layers(ours) - len(matched)
        inputs = {ours.inputs[k]: port for k, port in zip(self._places, theirs.inputs, strict=True)}
        self._pairs = [(a, b) for a, b in (inputs | matched).items() if b.dtype.kind == "f"]
        self._ours = _exposing(quantized, [*ours.outputs, *(a for a, _ in self._pairs)])
        self._theirs = _exposing(real, [theirs.outputs[answer], *(b for _, b in self._pairs)])
        self._scalings = [_scaling_of(tensor) for tensor, _ in self._pairs]
        self._answer = theirs.outputs[answer]

    def layers(self) -> Iterator[Layer]:
        ours, theirs = self.setup.graph, self._real.graph
        nodes = {t: (k, node.op) for k, node in enumerate(ours.nodes) for t in node.outputs}
        places = {t: k for graph in (ours, theirs) for k, t in enumerate(graph.tensors)}
        for mine, other in self._pairs:
            node, op = nodes.get(mine) or (None, "input")
            yield Layer(mine.name, node, op, places[mine], places[other])

    def judge(self, file: InputFile, stream: InputStream, steps: Steps) -> Tally:
        ours, theirs = self.fresh(self._ours), self.fresh(self._theirs)
        count, inputs = len(self.setup.graph.outputs), len(self._places)
        total = agree = 0
        sums = np.zeros((len(self._pairs), 3))
        for block in rebatched(self._both_inputs(stream), rows_per_block(self._theirs.outputs)):
            mine = self.run(self._ours, ours, block[:inputs])
            answer, *others = self.run(self._theirs, theirs, block[inputs:])
            for row, scaling, a, b in zip(sums, self._scalings, mine[count:], others, strict=True):
                add_noise(row, a, b.astype(FLOAT32, copy=False), scaling)
            if self.counts_answers:
                agree += self._agreeing(mine[:count], answer, total)
            total += len(answer)
        return Tally(total, agree, sums)

    def _agreeing(self, outputs: Block, answer: Array, first_step: int) -> int:
        # A step that gives no answer gives no other one either.
        output = self.classes.output
        both = output.values(outputs), real_values(answer.reshape(len(answer), -1), self._answer)
        mine, other = (self.classes.best(self.classes.scores(values)) for values in both)
        is_same = (mine == other).reshape(len(answer), -1).all(axis=1)
        is_number = ~np.isnan(both).any(axis=(0, 2))
        return int((is_number & is_same | ~output.counts(outputs, first_step)).sum())

    def _both_inputs(self, stream: InputStream) -> Iterator[Block]:
        """Yields the quantized model's, and then the float model's."""
        ports = self.setup.graph.inputs, self._real.graph.inputs
        images: list[Array] = []
        stream.watch_image = images.append
        blocks = iter(stream)
        blocks = itertools.chain([next(blocks)], blocks)  # now it knows what the file holds
        if stream.is_stored:
            return (block + self._dequantized(block) for block in blocks)
        if images and ports[0][0].shape == ports[1][0].shape:  # then it is decoded only once
            with muted():
                return iter([(*next(blocks), self._real.images.step_of(images[0]))])
        reals = _unheard(iter(self._real.stream(stream.file)))
        sources = itertools.tee(blocks, len(ports[0])), itertools.tee(reals, len(ports[1]))
        return in_step([map(itemgetter(k), s) for each in sources for k, s in enumerate(each)])

    def _dequantized(self, block: Block) -> Block:
        def converted(place: int, port: Tensor) -> Array:
            values, source = block[place].reshape(-1, *port.shape), self.setup.graph.inputs[place]
            return (
                values
                if port.dtype == values.dtype
                else real_values(values, source).astype(port.dtype)
            )

        return tuple(map(converted, self._places, self._real.graph.inputs))


def _unheard(blocks: Iterator[Block]) -> Iterator[Block]:
    """Mutes the notes, since the second reading of a file has nothing new to say."""
    while True:
        with muted():
            block = next(blocks, None)
        if block is None:
            return
        yield block


def _check_order(real: Setup, quantized: Setup) -> None:
    first, second = (sum(map(is_quantized, s.graph.tensors)) for s in (real, quantized))
    if first > second:
        raise ValueError(
            f"{real.path}: it is the more quantized of the two; give the float model first"
        )


def _exposing(setup: Setup, tensors: Sequence[Tensor]) -> Program:
    """Returns the model, with these tensors as its outputs."""
    model, network = setup.model, program_of(setup.model).plan.network
    main, *others = network.graphs
    originals = dict(zip(setup.graph.tensors, main.tensors, strict=True))
    graph = dataclasses.replace(main, outputs=[originals[tensor] for tensor in tensors])
    exposed = dataclasses.replace(network, graphs=[graph, *others], signatures=[])
    return Program(compile_model(exposed, model._target, False, model._input_shapes))


def _scaling_of(tensor: Tensor) -> Array:
    """Returns what `add_noise` must be given."""
    if not is_quantized(tensor):
        return np.array([1, 0, -np.inf, np.inf], FLOAT32)
    with np.errstate(over="ignore"):
        return np.array([tensor.scale, tensor.zero_point, *saturating_bounds(tensor)], FLOAT32)


def tally(result: Comparison, job: Comparer, outcomes: Iterable[Outcome[Tally]]) -> None:
    """Adds each file's sums to a result that starts empty."""
    layers = list(job.layers())
    steps, agree, sums = 0, 0, np.zeros((len(layers), 3))
    for outcome in outcomes:
        if (found := outcome.value) is not None:
            steps, agree, sums = steps + found.steps, agree + found.agree, sums + found.sums
            if found.agree < found.steps and job.counts_answers:
                result.differing.append(outcome.file.location)
    result.total, result.agree = (
        steps + len(result.errors),
        agree if job.counts_answers else None,
    )
    for layer, (signal, noise, saturated) in zip(layers if steps else [], sums, strict=False):
        with np.errstate(all="ignore"):
            decibels = float(10 * np.log10(signal / noise)) if noise else math.inf
        share = float(saturated) / max(steps * job.setup.graph.tensors[layer.tensor].size, 1)
        result.layers.append(layer._replace(snr_db=decibels, saturated=share))
