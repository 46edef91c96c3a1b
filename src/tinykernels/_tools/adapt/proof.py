"""Runs an adapted model beside its original, and measures how far their outputs differ."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..._data.arrays.reader import Block
from ..._data.seeded import SeededSteps
from ..._engine.ops import has_state
from ..._engine.runtime.arguments import as_tuple
from ..._model import Model, network_of
from ..trace import each_step, fresh_copy
from ..verify.report import differing

_STEPS, _STATEFUL_STEPS = 8, 48


class Proof(NamedTuple):
    steps: int = 0
    is_equal: bool = True
    largest_difference: float = 0  # in real values
    failure: str = ""  # the error of the adapted model, on an input that the original took

    def objection(self, should_be_equal: bool) -> str:
        """Returns why the adapted model must not be written, if there is a reason."""
        if self.failure:
            return f"TFLM would stop on an input that LiteRT takes: {self.failure}"
        if not self.steps:
            return "it refuses seeded inputs, so give an input that proves the result"
        if should_be_equal and not self.is_equal:
            return (
                f"the adapted model differs from it by {self.largest_difference:.3g}, "
                "though every rewrite should keep the bits; please report this"
            )
        return ""

    def joined(self, other: Proof) -> Proof:
        return Proof(
            self.steps + other.steps,
            self.is_equal and other.is_equal,
            max(self.largest_difference, other.largest_difference),
            self.failure or other.failure,
        )


def on_stream(original: Model, adapted: Model, stream: Iterable[Block]) -> Proof:
    """Compares them from fresh state."""
    proof, first, second = Proof(), fresh_copy(original), fresh_copy(adapted)
    for block in stream:
        found = _compared(original, first.run(*block), functools.partial(second.run, *block))
        proof = proof.joined(found._replace(steps=len(block[0])))
    return proof


def on_seeded_inputs(original: Model, adapted: Model) -> Proof:
    """Compares them on noise. A step that the original refuses, as for a bad index, is left out."""
    graphs = network_of(original).graphs
    count = (
        _STATEFUL_STEPS if any(has_state(each, in_sequences=True) for each in graphs) else _STEPS
    )
    are_plain = [port.dtype.kind == "i" and not port.scale for port in original.inputs]
    proof, first, second = Proof(), fresh_copy(original), fresh_copy(adapted)
    for step in each_step(SeededSteps(original, count)) if original.inputs else [()] * count:
        # Plain integers may be indices or axes, of which noise has few that are valid.
        zeroed = [
            np.zeros_like(x) if is_plain else x for x, is_plain in zip(step, are_plain, strict=True)
        ]
        for inputs in step, zeroed:
            try:
                expected = first(*inputs)
            except ValueError:
                continue
            proof = proof.joined(_compared(original, expected, functools.partial(second, *inputs)))
            break
    return proof


def _compared(model: Model, expected: object, run_adapted: Callable[[], object]) -> Proof:
    try:
        found = as_tuple(run_adapted())
    except ValueError as error:
        return Proof(1, False, failure=str(error))
    proof = Proof(1)
    for port, wanted, given in zip(model.outputs, as_tuple(expected), found, strict=True):
        if (wrong := differing(wanted, given.reshape(wanted.shape))).any():
            with np.errstate(invalid="ignore"):
                gaps = np.abs(wanted[wrong].astype(np.float64) - given.reshape(wanted.shape)[wrong])
            largest = float(np.nan_to_num(gaps, nan=np.inf, posinf=np.inf).max()) * (
                port.scale or 1
            )
            proof = proof.joined(Proof(0, False, largest))
    return proof
