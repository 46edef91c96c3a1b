"""Runs a model in the plainest way and in a random other one, which must give the same bytes."""

import math

import numpy as np

import tinykernels as tk
from support import assert_same
from support.parity import share_everything
from support.states import scramble_variables, variables_of
from tinykernels._engine.compiler.passes import PASSES
from tinykernels._engine.compiler.rewrites import REWRITES
from tinykernels._engine.settings import override

from . import values
from .verdicts import Finding, attempt, outcome

_VECTOR_ISAS = tk.available_isas()[1:] or tk.available_isas()
_TOO_MUCH_WORK = "past the limit on operations"  # whose count depends on the ISA


def exercise(rng, load, usual=()):
    """`load(keep_tensors)` gives a model or raises ModelError. Returns whether the model ran.

    `usual` has, for some of the inputs, values that the model expects.
    """
    plain = _loaded(load, True, isa="scalar", rewrites=False)
    if isinstance(plain, Exception) and rng.chance(0.7):
        return False
    settings = _settings(rng)
    other = _loaded(load, rng.chance(0.05), **settings)
    refusals = [model for model in (plain, other) if isinstance(model, Exception)]
    if len(refusals) == 1 and "limit" not in str(refusals[0]):  # what it needs depends on the ISA
        raise Finding(f"only one of scalar and {settings} refuses it: {refusals[0]}")
    if refusals:
        return False

    inputs = _inputs(rng, plain._program.inputs, usual)
    other._instance.arena[...] = 85  # no result may depend on leftovers
    if plain._program.state and rng.chance():
        scramble_variables(rng, plain, other)
    if threads := rng.choice((0, 0, 0, 0, 2, 3, rng.integer(2, 7))):
        share_everything(other, threads)
    expected = _result(plain, _calls, inputs)
    found = _result(other, rng.choice((_run, _run, _resumed, _calls)) if inputs else _calls, inputs)
    if any(isinstance(result, str) and _TOO_MUCH_WORK in result for result in (expected, found)):
        return False
    require_agreement(found, expected, f"{settings} on {threads} threads", plain._program.network)
    index = rng.integer(0, len(plain._program.network.graphs[0].tensors))
    attempt(ValueError, plain._program.read_tensor, plain._instance, 0, index)
    return isinstance(expected, list)


def _settings(rng):
    some = frozenset(name for name in (*REWRITES, *PASSES) if rng.chance(0.7))
    return {
        "isa": rng.choice(_VECTOR_ISAS) if rng.chance(0.95) else "scalar",
        "rewrites": True if rng.chance(0.8) else some,
        "block_rows": rng.choice((None, None, 2)),
    }


def _loaded(load, keep_tensors, **settings):
    with override(**settings):
        return outcome(tk.ModelError, load, keep_tensors)


def _inputs(rng, ports, usual):
    is_small = sum(math.prod(port.shape) for port in ports) < 500
    rows = rng.choice((3, 3, 19)) if is_small else 2  # some kernels put 16 rows in a vector
    arrays = [values.array(rng, (rows, *port.shape), port.dtype) for port in ports]
    for array, constant in zip(arrays, usual, strict=False):
        if constant is not None and constant.shape == array.shape[1:] and array.size:
            array[...] = constant
            if rng.chance():
                array.flat[rng.integer(0, array.size - 1)] = values.element(rng, array.dtype)
    return arrays


def _listed(result):
    return list(result) if isinstance(result, tuple) else [result]


def _calls(model, inputs):
    count = len(inputs[0]) if inputs else 3
    rows = [_listed(model(*(x[row, ...] for x in inputs))) for row in range(count)]
    return [np.array(arrays) for arrays in zip(*rows, strict=True)]


def _run(model, inputs):
    return _listed(model.run(*inputs))


def _resumed(model, inputs):
    first = _run(model, [x[:1] for x in inputs])
    state = model.get_state()
    model.reset()
    model.set_state(state)
    rest = _run(model, [x[1:] for x in inputs])
    return [np.concatenate(pair) for pair in zip(first, rest, strict=True)]


def _result(model, way, inputs):
    try:
        outputs = way(model, inputs)
    except ValueError as error:
        return f"failed ({error})"
    return outputs + variables_of(model)


def require_agreement(found, expected, how, network):
    """Each is a list of arrays, or the text of a failure."""
    try:
        if isinstance(found, str) or isinstance(expected, str):
            assert type(found) is type(expected), f"{found!s:.300}\n{expected!s:.300}"
        else:
            assert_same(found, expected, "the output")
    except AssertionError as error:
        finding = Finding(f"{how} differs from scalar: {error}")
        finding.place = "+".join(sorted({node.op for node in network.graphs[0].nodes})[:3])
        raise finding from None
