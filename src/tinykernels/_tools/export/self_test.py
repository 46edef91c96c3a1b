"""Chooses the few kilobytes of inputs and answers that a self-test holds."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..._data.arrays.reader import Block
from ..._data.seeded import SeededSteps
from ..._engine.graph import FLOAT32, Array, Network, Tensor
from ..._engine.ops import has_state
from ..._engine.runtime.arguments import as_tuple
from ..._model import Model, network_of
from ..trace import Tracer, each_step, fresh_copy, places

_BUDGET_BYTES = 4096
_MOST_STEPS, _MOST_STATELESS_STEPS = 64, 8
_PATTERN_BYTES = 768  # of seeded noise, which is repeated to fill a larger input
_ANSWER_BYTES = 256  # of each output in each step
_SEEDS = 8
_FLOAT_TOLERANCE = 1e-4  # of an output's largest answer


class Expected(NamedTuple):
    """The answers for one output, of which every `stride`-th value is kept."""

    stride: int
    values: Array  # [version of TFLM, step, value]; the newest version comes first
    defined: Array  # [step, value]: false where TFLM leaves a value unwritten
    tolerance: float


class SelfTest(NamedTuple):
    run_lengths: list[int]  # each run starts from a new interpreter
    inputs: list[Array]  # [step, value]; shorter than the tensor if it is to be repeated
    outputs: list[Expected]

    @property
    def steps(self) -> int:
        return sum(self.run_lengths)

    @property
    def versions(self) -> int:
        return len(self.outputs[0].values)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.inputs, *(o.values for o in self.outputs)))

    @property
    def is_constant(self) -> bool:
        """Tells whether the answers never change, so that they cannot show that inputs are read."""
        same = all((output.values == output.values[:, :1]).all() for output in self.outputs)
        return same and self.steps > 1


def first_steps(model: Model, stream: Iterable[Block], shares: int) -> list[Block]:
    """Returns as many as fit one of so many shares of the budget, and at least one."""
    ports = network_of(model).graphs[0].inputs
    count = _step_count(model, sum(port.nbytes for port in ports), _BUDGET_BYTES // shares)
    steps = itertools.islice(each_step(stream), count)
    if not (run := [tuple(values.flatten() for values in step) for step in steps]):
        raise ValueError("it is too short for one step")
    return run


def seeded_steps(model: Model) -> list[Block]:
    """Returns the steps of the seed whose answers vary most, since noise may leave a model cold."""
    ports = network_of(model).graphs[0].inputs
    lengths = [_pattern_length(port) for port in ports]
    step_bytes = sum(n * port.dtype.itemsize for n, port in zip(lengths, ports, strict=True))
    count = max(_step_count(model, step_bytes, _BUDGET_BYTES), 2)
    if not any(has_state(graph, in_sequences=True) for graph in network_of(model).graphs):
        count = min(count, _MOST_STATELESS_STEPS)

    def run(seed: int) -> list[Block]:
        steps = each_step(SeededSteps(model, count, seed))
        return [tuple(x.flat[:n] for x, n in zip(step, lengths, strict=True)) for step in steps]

    best: list[Block] = []
    most, failure = 0, ""
    for steps in map(run, range(_SEEDS)):
        try:
            if (found := _distinct_answers(model, steps)) > most:
                best, most = steps, found
        except ValueError as error:  # such as a zero divisor
            failure = str(error)
        if most == count:
            break
    if not best:
        raise ValueError(f"the self-test needs an input, since seeded ones fail: {failure}")
    return best


def _distinct_answers(model: Model, steps: Sequence[Block]) -> int:
    twin, ports = fresh_copy(model), network_of(model).graphs[0].inputs
    answers = (as_tuple(twin(*_filled(step, ports))) for step in steps)
    return len({b"".join(output.tobytes() for output in outputs) for outputs in answers})


def _step_count(model: Model, input_bytes: int, budget: int) -> int:
    answer_bytes = sum(
        min(port.nbytes, _ANSWER_BYTES) for port in network_of(model).graphs[0].outputs
    )
    return min(max(budget // max(input_bytes + answer_bytes, 1), 1), _MOST_STEPS)


def _coprime(start: int, step: int, size: int) -> int:
    # A period that shares no factor with a tensor's size meets every channel and column.
    return next(number for number in itertools.count(start, step) if math.gcd(number, size) == 1)


def _pattern_length(port: Tensor) -> int:
    if port.nbytes <= _PATTERN_BYTES:
        return port.size
    return _coprime(_PATTERN_BYTES // port.dtype.itemsize, -1, port.size)


def _stride(port: Tensor) -> int:
    return _coprime(-(-port.nbytes // _ANSWER_BYTES), 1, port.size) if port.size else 1


def _filled(step: Block, ports: Sequence[Tensor]) -> Block:
    return tuple(np.resize(values, port.shape) for values, port in zip(step, ports, strict=True))


def make_self_test(model: Model, runs: Sequence[Sequence[Block]]) -> SelfTest:
    """Makes the test, also with the answers of TFLM before October 2026 if those differ."""
    network = network_of(model)
    own, defined = _answers(model, runs)
    older, _ = _answers(model, runs, legacy_multipliers=True)
    differ = any(a.tobytes() != b.tobytes() for a, b in zip(own, older, strict=True))
    is_exact = not _computes_in_float(network)
    outputs = [
        Expected(
            _stride(port),
            np.stack([new, old] if differ else [new]),
            mask,
            0.0 if is_exact else _tolerance(port, new),
        )
        for port, new, old, mask in zip(network.graphs[0].outputs, own, older, defined, strict=True)
    ]
    inputs = [np.stack(values) for values in zip(*itertools.chain(*runs), strict=True)]
    return SelfTest(list(map(len, runs)), inputs, outputs)


def _answers(
    model: Model, runs: Sequence[Sequence[Block]], **changes: bool
) -> tuple[list[Array], list[Array]]:
    """Returns each output's kept values, and which of them are defined, by step."""
    graph = network_of(model).graphs[0]
    ports = [place for key, place in places(graph).items() if key.startswith("output_")]
    values: list[list[Array]] = [[] for _ in ports]
    defined: list[list[Array]] = [[] for _ in ports]
    for run in runs:
        tracer = Tracer(model, **changes)
        for step in run:
            tracer.step(_filled(step, graph.inputs))
            for index, port in enumerate(ports):
                kept = slice(None, None, _stride(port.tensor))
                unwritten = tracer.masks.get(port.tensor, np.zeros(port.tensor.shape, bool))
                values[index].append(tracer.value(port).flat[kept])
                defined[index].append(~unwritten.flat[kept])
    return list(map(np.stack, values)), list(map(np.stack, defined))


def _computes_in_float(network: Network) -> bool:
    # A board's libm, and a compiler that fuses multiplies and adds, then change the last bits.
    nodes = (node for node in network.all_nodes() if node.op != "DEQUANTIZE")
    return any(tensor.dtype == FLOAT32 for node in nodes for tensor in node.outputs)


def _tolerance(port: Tensor, answers: Array) -> float:
    if port.dtype.kind != "f":
        return float(port.quantization is not None)
    return _FLOAT_TOLERANCE * float(np.abs(answers[np.isfinite(answers)]).max(initial=0))
