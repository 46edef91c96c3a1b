"""What quantization cost: a float model and its quantized form on the same files."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._data.arrays.reader import Block, rebatched, rows_per_block
from ..._data.folders import InputFile, some_of
from ..._data.notes import caution, tell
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
from ..state import StateRule
from .comparison import Comparison, Layer
from .matching import count_layers, match_layers
from .pairing import Pairing
from .squeezing import LARGEST_VALUE, SharedScale, Squeezed, measured_outputs


class Tally(NamedTuple):
    steps: int
    agree: int
    sums: Array  # for each layer: the squares of signal and noise, the saturated and the infinite
    reaches: list[Array]  # for each shared scale


class Comparer(FileJob[Tally]):
    """`setup` is the quantized model's."""

    needs_streams = True

    def __init__(self, pairing: Pairing, output: MainOutput, state: StateRule) -> None:
        real, quantized = pairing.real, pairing.quantized
        super().__init__(quantized, state)
        self._pairing, self.classes = pairing, Classes(output)
        self.counts_answers = output.is_classifier and output.is_settled
        ours, theirs, answer = quantized.graph, real.graph, pairing.real_head
        matched = match_layers(ours, theirs)
        self.unmatched = count_layers(ours) - len(matched)
        inputs = {
            ours.inputs[k]: port for k, port in zip(pairing.places, theirs.inputs, strict=True)
        }
        self._pairs = [(a, b) for a, b in (inputs | matched).items() if b.dtype.kind == "f"]
        self._ours = _exposing(quantized, [*ours.outputs, *(a for a, _ in self._pairs)])
        self._theirs = _exposing(real, [theirs.outputs[answer], *(b for _, b in self._pairs)])
        self._scalings = [_scaling_of(tensor) for tensor, _ in self._pairs]
        self._answer = theirs.outputs[answer]
        nodes, measured = (
            {t: node for node in ours.nodes for t in node.outputs},
            measured_outputs(ours),
        )
        shared = (
            SharedScale.of(ours, tensor, nodes.get(tensor), measured) for tensor, _ in self._pairs
        )
        self.shared = {layer: scale for layer, scale in enumerate(shared) if scale}

    def layers(self) -> Iterator[Layer]:
        ours, theirs = self.setup.graph, self._pairing.real.graph
        nodes = {t: (k, node.op) for k, node in enumerate(ours.nodes) for t in node.outputs}
        places = {t: k for graph in (ours, theirs) for k, t in enumerate(graph.tensors)}
        for mine, other in self._pairs:
            node, op = nodes.get(mine) or (None, "input")
            yield Layer(mine.name, node, op, places[mine], places[other])

    def judge(self, file: InputFile, stream: InputStream, steps: Steps) -> Tally:
        ours, theirs = self.fresh(self._ours), self.fresh(self._theirs)
        count, inputs = len(self.setup.graph.outputs), len(self._pairing.places)
        total = agree = 0
        sums, reaches = np.zeros((len(self._pairs), 4)), self.no_reaches()
        blocks = self._pairing.both_inputs(stream, iter(stream))
        run = self.run_apart if self.state.resets(stream) else self.run
        for block in rebatched(blocks, rows_per_block(self._theirs.outputs)):
            mine = run(self._ours, ours, block[:inputs])
            answer, *others = run(self._theirs, theirs, block[inputs:])
            sums += self._noise(mine[count:], others)
            for reach, (layer, scale) in zip(reaches, self.shared.items(), strict=True):
                real = others[layer].reshape(-1, *scale.tensor.shape)
                np.maximum(reach, scale.reach(real), out=reach)
            if self.counts_answers:
                agree += self._agreeing(mine[:count], answer, total)
            total += len(answer)
        return Tally(total, agree, sums, reaches)

    def _noise(self, stored: Sequence[Array], real: Sequence[Array]) -> Array:
        sums = np.zeros((len(stored), 4))
        for row, scaling, a, b in zip(sums, self._scalings, stored, real, strict=True):
            add_noise(row, a, b := b.astype(FLOAT32, copy=False), scaling)
            if not row[0] < math.inf:  # that is rare, so the values are not sifted beforehand
                counts = np.abs(b.ravel()) < LARGEST_VALUE
                row[:] = 0, 0, 0, b.size - np.count_nonzero(counts)
                add_noise(row, a.ravel()[counts], b.ravel()[counts], scaling)
        return sums

    def no_reaches(self) -> list[Array]:
        return [
            np.full((2, each.tensor.shape[each.axis]), -np.inf) for each in self.shared.values()
        ]

    def _agreeing(self, outputs: Block, answer: Array, first_step: int) -> int:
        # A step that gives no answer gives no other one either.
        output = self.classes.output
        both = output.values(outputs), real_values(answer.reshape(len(answer), -1), self._answer)
        mine, other = (self.classes.best(self.classes.scores(values)) for values in both)
        is_same = (mine == other).reshape(len(answer), -1).all(axis=1)
        is_number = ~np.isnan(both).any(axis=(0, 2))
        return int((is_number & is_same | ~output.counts(outputs, first_step)).sum())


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
    steps, agree, sums, reaches = 0, 0, np.zeros((len(layers), 4)), job.no_reaches()
    for outcome in outcomes:
        if (found := outcome.value) is not None:
            steps, agree, sums = steps + found.steps, agree + found.agree, sums + found.sums
            reaches = list(map(np.maximum, reaches, found.reaches))
            if found.agree < found.steps and job.counts_answers:
                result.differing.append(outcome.file.location)
    result.total, result.agree = (
        steps + len(result.errors),
        agree if job.counts_answers else None,
    )
    if steps:
        sizes = (steps * job.setup.graph.tensors[layer.tensor].size for layer in layers)
        result.layers = list(map(_measured, layers, sums, sizes))
    if infinite := [layer for layer, row in zip(layers, sums, strict=True) if row[3]]:
        places = some_of([str(layer) for layer in infinite])
        tell(f"the float model's values that are not finite are left out, in {places}")
    for reach, (place, scale) in zip(reaches, job.shared.items(), strict=True):
        for part in scale.squeezed(reach, steps):
            result.squeezed.append(Squeezed(*layers[place][:3], scale.axis, *part))
            caution(str(result.squeezed[-1]))


def _measured(layer: Layer, sums: Array, values: int) -> Layer:
    signal, noise, saturated, infinite = sums
    if infinite == values:
        return layer
    with np.errstate(all="ignore"):
        decibels = float(10 * np.log10(signal / noise)) if noise else math.inf
    return layer._replace(snr_db=decibels, saturated=float(saturated / (values - infinite)))
