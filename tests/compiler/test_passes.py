"""Each pass against itself switched off: outputs and saved state, in any chunks, from any state."""

import numpy as np
import pytest

import tinykernels as tk
from cases.histories import LAYOUTS, STORAGES
from support import Rng, assert_same, registry
from support.states import scramble_variables
from tinykernels._engine.compiler.passes import PASSES
from tinykernels._engine.compiler.passes.gathering import grids_of
from tinykernels._engine.program.listing import listing
from tinykernels._engine.settings import override

GROUPS = {
    group.id: group
    for family in ("fusion", "histories", "tangles", "control", "graphs")
    for group in registry.groups(family)
    if "loops" not in group.id  # their inputs count iterations
}


def load(case, passes, **settings):
    with override(rewrites=frozenset(passes), **settings):
        return tk.Model(case.model)


def steps_of(model):
    return [line.split()[1:3] for line in list(listing(model._program.plan))[1:]]


def assert_passes_change_no_bit(case, rng):
    choices = [(), PASSES, rng.shuffled(list(PASSES))[: rng.integer(1, len(PASSES) - 1)]]
    plain, *others = (load(case, passes, block_rows=rng.integer(2, 6)) for passes in choices)
    clip = [np.stack(arrays) for arrays in zip(*case.inputs, strict=True)]
    assert {model.get_state() for model in others} == {plain.get_state()}
    scramble_variables(rng, plain, *others)
    for length in 0, 1, 1, 2, len(case.inputs):
        expected = plain.run(*(x[:length] for x in clip))
        for model in others:
            assert_same(model.run(*(x[:length] for x in clip)), expected)
            assert model.get_state() == plain.get_state()


@pytest.mark.parametrize("name", GROUPS)
def test_passes_change_no_bit(name):
    for seed in range(100 if "tangles" in name else min(GROUPS[name].seeds, 3)):
        assert_passes_change_no_bit(GROUPS[name].case(seed), Rng(f"{name}:{seed}"))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("storage", STORAGES)
def test_no_layer_goes_row_by_row(storage, layout):
    case = GROUPS[f"histories.spellings-{storage}-{layout}"].case(0)
    in_spans = {kernel for pace, kernel in steps_of(load(case, PASSES)) if pace == "span"}
    changes_with_age = storage in ("rescaled", "decaying")
    assert in_spans <= ({"copy", "strided_copy", "lookup"} if changes_with_age else set())


@pytest.mark.parametrize("storage", STORAGES[:3])
def test_a_float_history_of_an_int8_model_costs_nothing(storage):
    case = GROUPS[f"histories.spellings-{storage}-frames"].case(0)
    assert not any("quantize" in kernel for _, kernel in steps_of(load(case, PASSES)))


def test_grids_give_the_indices_that_they_were_found_in():
    rng = Rng()
    for _ in range(200):
        numbers = np.arange(120).reshape(rng.shuffled([2, 3, 4, 5]))
        steps = tuple(slice(None, None, rng.choice([1, 1, 2, -1])) for _ in range(4))
        indices = numbers[steps].transpose(rng.shuffled([0, 1, 2, 3])).ravel()
        indices = indices[: rng.integer(1, len(indices))] if rng.chance() else indices
        found = [
            first + np.dot(index[::-1], strides)
            for first, shape, strides in grids_of(indices)
            for index in np.ndindex(*shape[::-1])
        ]
        assert found == indices.tolist()
