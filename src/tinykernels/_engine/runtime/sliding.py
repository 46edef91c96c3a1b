"""Runs a program over overlapping windows, computing only once what they share."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._native import Instance
from ..errors import Refusal
from ..graph import Array, Shape
from ..targets import Target
from .arguments import as_tuple
from .cache import shared_program
from .program import Program

Run = Callable[[Array], Any]  # the program's own, on windows [count, *shape]

_BLOCK_BYTES = 1 << 22  # of the windows that are copied at a time
_HEAD_BYTES = 1 << 20  # of a head's largest tensor, which should stay in the L2 cache
_LEAST_WINDOWS, _MOST_WINDOWS = 8, 1024
_LEAST_FILL = 1 / 8  # of a head, below which the last windows are run as they are
_MOST_IDLE = 4
# In the units of `_cost`. Less work than this for each step is done before a head is compiled.
_COST_OF_COMPILING = 5_000_000
_MOST_COST = 0.7  # of the program's own, for a head to be worth its copies


class _Halves(NamedTuple):
    head: Instance
    tail: Instance
    samples: Array  # the head's input
    shapes: list[Shape]  # of the tail's inputs

    def run(self, windows: Array, hop: int) -> Any:
        # Whatever lies behind the samples gives further windows, which are dropped.
        used = (len(windows) - 1) * hop + windows[0].size
        self.samples[0, :used] = np.lib.stride_tricks.as_strided(
            windows, (used,), (windows.itemsize,)
        )
        parts = zip(as_tuple(self.head.call((self.samples,))), self.shapes, strict=True)
        return self.tail.run(
            tuple(part[: len(windows)].reshape(-1, *shape) for part, shape in parts)
        )


class Slider:
    def __init__(self, program: Program, target: Target, threads: int) -> None:
        self._program, self._target, self._threads = program, target, threads
        self._seen: Counter[int] = Counter()  # windows, by their hop
        self._idle: dict[tuple[int, int], _Halves | None] = {}  # by hop and count; None for no gain

    def run(self, windows: Array, run_plainly: Run) -> Any:
        """Takes what `overlapping` gives. Any other windows are run as they are."""
        program, hop = self._program, _hop_of(windows)
        head_length = self._head_length(hop, len(windows)) if hop else 0
        halves = self._take(hop, head_length) if head_length else None
        length = head_length if halves else max(_BLOCK_BYTES // max(program.inputs[0].nbytes, 1), 1)
        outputs = [np.empty((len(windows), *y.shape), y.dtype) for y in program.outputs]
        for start in range(0, len(windows), length):
            some = windows[start : start + length]
            is_worth_it = len(some) > _LEAST_FILL * length
            found = halves.run(some, hop) if halves and is_worth_it else run_plainly(some)
            for output, values in zip(outputs, as_tuple(found), strict=True):
                output[start : start + length] = values
        if head_length:
            entries = [*self._idle.copy().items(), ((hop, head_length), halves)]
            self._idle = dict(entries[-_MOST_IDLE:])
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _take(self, hop: int, length: int) -> _Halves | None:
        """Takes them out of the idle ones, which keeps other threads off them."""
        try:
            return self._idle.pop((hop, length))
        except KeyError:
            return self._load(hop, length)

    def _head_length(self, hop: int, count: int) -> int:
        """Returns for how many windows a head should be, or 0 for none."""
        program = self._program
        if count < _LEAST_WINDOWS or not self._may_share:
            return 0
        self._seen[hop] += count
        if self._seen[hop] * self._own_cost < _COST_OF_COMPILING * len(program.plan.steps):
            return 0
        overlap = program.inputs[0].size / hop
        largest = max(t.nbytes for t in program.network.graphs[0].tensors if t.data is None)
        most = min(max(int(overlap * max(_HEAD_BYTES / largest, 8)), _LEAST_WINDOWS), _MOST_WINDOWS)
        length = -(-count // -(-count // most))
        # Lengths are rounded up to a few, so that calls of about one size share their head.
        step = 1 << max(length.bit_length() - 4, 0)
        return -(-length // step) * step

    @functools.cached_property
    def _may_share(self) -> bool:
        plan = self._program.plan
        return not plan.state and plan.kept is None and all(s.jump is None for s in plan.steps)

    @functools.cached_property
    def _own_cost(self) -> float:
        return _cost(self._program)

    def _load(self, hop: int, length: int) -> _Halves | None:
        from ..compiler import compile_network  # slow to import
        from ..compiler.sliding import phases_of, split

        network = self._program.network
        phases = phases_of(network, hop)
        windows = -(-length // phases) * phases
        halves = functools.cache(lambda: split(network, hop, windows))

        def compiled(half: int) -> Program:
            shapes = [tensor.shape for tensor in halves()[half].graphs[0].inputs]
            return Program(compile_network(halves()[half], self._target, input_shapes=shapes))

        try:
            head, tail = (
                shared_program(functools.partial(compiled, k), network, hop, windows, k)
                for k in (0, 1)
            )
        except Refusal:  # so many windows at once are past a limit
            return None
        if _cost(head) / length + _cost(tail) > _MOST_COST * self._own_cost:
            return None
        samples = np.zeros(head.inputs[0].shape, head.inputs[0].dtype)
        instances = head.instantiate(self._threads), tail.instantiate(self._threads)
        return _Halves(*instances, samples, [port.shape for port in tail.inputs])


def _hop_of(windows: Array) -> int:
    """Returns the elements from one window to the next if they overlap in memory, and else 0."""
    if len(windows) < 2 or not (windows.flags.aligned and windows[0].flags.c_contiguous):
        return 0
    hop, rest = divmod(windows.strides[0], windows.itemsize)
    return hop if 0 < hop < windows[0].size and not rest else 0


def _cost(program: Program) -> float:
    """Counts the bytes of activations, and a multiply-add as a sixteenth of one."""
    steps = program.plan.steps
    return sum(step.macs / 16 + sum(p.extent for p in step.operands if p.stride) for step in steps)
