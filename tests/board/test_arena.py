"""The arena, against the live wheel and against figures recorded from 32-bit builds."""

import itertools

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, f32, graph, i8, measured, network, node, oracle, tensor, to_bytes
from support.board_models import resources
from tinykernels._board.arena import placement, plan_arena
from tinykernels._board.arena.placement import Demand, place
from tinykernels._board.boards import BOARDS

KINDS = "own", "case", "corpus"


def slack(least):
    return max(least // 100, 256)


@pytest.mark.parametrize("kind", KINDS)
def test_the_figures_are_those_of_real_builds(kind):
    wrong, exact, count = [], 0, 0
    for row in measured.rows(kind):
        for board, (least, _) in row.boards.items():
            if least is not None:
                ours = plan_arena(row.prepared, BOARDS[board]).least_bytes
                exact, count = exact + (ours == least), count + 1
                if not least <= ours <= least + (0 if kind == "corpus" else slack(least)):
                    wrong.append((row.name, board, least, ours))
    assert not wrong
    assert exact >= 0.95 * count


def wheel_loads(content, arena_bytes):
    try:
        oracle.run(content, [], arena_bytes=arena_bytes)
    except (oracle.Refused, oracle.Crashed):
        return False
    return True


@pytest.mark.parametrize("kind", KINDS)
def test_the_wheel_loads_at_the_figure(kind):
    """For the corpus also below it, where the wheel may crash and have to be started again."""
    for row in measured.rows(kind):
        ours = plan_arena(row.prepared, BOARDS["wheel"]).least_bytes
        assert wheel_loads(row.content, ours), row.name
        if kind == "corpus":
            assert not wheel_loads(row.content, ours - 16), row.name


def first_fit(demands):
    """The planner as TFLM describes it, buffer by buffer."""
    offsets = {index: d.offset for index, d in enumerate(demands) if d.offset is not None}
    for index in sorted(range(len(demands)), key=lambda index: (-demands[index].size, -index)):
        if index not in offsets:
            new = demands[index]
            taken = [
                (offset, offset + demands[other].size)
                for other, offset in offsets.items()
                if demands[other].first <= new.last and new.first <= demands[other].last
            ]
            offsets[index] = min(
                start
                for start in (0, *(end for _, end in taken))
                if all(high <= start or start + new.size <= low for low, high in taken)
            )
    return [offsets[index] for index in range(len(demands))]


@pytest.mark.parametrize("seed", range(20))
def test_buffers_take_the_lowest_gap(seed):
    rng, demands = Rng(seed), []
    for _ in range(60):
        first, offset = rng.integer(0, 40), rng.integer(0, 900) if rng.chance(0.1) else None
        last = first + rng.integer(0, rng.choice([1, 5, 40]))
        demands.append(Demand(16 * rng.integer(1, 9), first, last, offset))
    assert place(demands) == first_fit(demands)


def test_many_tensors_alive_at_once():
    """Trying each pair, as TFLM does, would take minutes."""
    count = 10_000
    demands = [Demand(16, index, count + index) for index in range(count)]
    assert sorted(place(demands)) == list(range(0, 16 * count, 16))


@pytest.mark.parametrize("last", [lambda index: 3000 + index, lambda index: 6000 - index])
def test_a_crowd_of_unequal_tensors_takes_few_probes_for_each(monkeypatch, last):
    monkeypatch.setattr(placement, "MAX_PLACEMENT_PROBES", 60 * 3000)
    rng = Rng()
    demands = [Demand(16 * rng.integer(1, 50), index, last(index)) for index in range(3000)]
    top = max(offset + d.size for offset, d in zip(place(demands), demands, strict=True))
    assert top == sum(demand.size for demand in demands)


def test_the_search_for_gaps_has_a_limit(monkeypatch):
    monkeypatch.setattr(placement, "MAX_PLACEMENT_PROBES", 1000)
    with pytest.raises(ValueError, match="past the limit of 1,000 probes"):
        place([Demand(16, index, index + 50) for index in range(200)])


def test_the_peak_is_the_node_with_the_most_alive():
    sizes = 16, 320, 640, 32
    x, wide, wider, y = (tensor(size, i8, name=f"t{size}") for size in sizes)
    chain = [node("NEG", a, b) for a, b in itertools.pairwise([x, wide, wider])]
    arena = plan_arena(network([*chain, node("ADD", [wider, x], y)]), BOARDS["generic"])
    assert arena.moments[arena.peak()] == (0, 1, "NEG")
    assert [buffer.tensor for buffer in arena.alive_at(arena.peak())] == [wider, wide, x]
    assert arena.head_bytes == 976
    assert sum(arena.parts.values()) == arena.least_bytes


def test_resource_variables_are_a_part_of_their_own():
    model = resources(Rng(3))
    held = [tensor.size for tensor in model.graphs[0].inputs]
    arena = plan_arena(model, BOARDS["wheel"])
    assert arena.resource_variables == len(held)
    assert sum(held) < arena.parts["resource variables"] < sum(held) + 56 * (len(held) + 1)


def test_a_plan_for_other_tensors_is_an_error():
    model = network(node("NEG", tensor(4, f32), tensor(4, f32)))
    model.metadata["OfflineMemoryAllocation"] = np.array([1, 0, 3, 0, 16, 32], "<i4").tobytes()
    verdict = tk.check(to_bytes(model))
    assert (verdict.ok, verdict.arena_bytes) == (False, None)
    assert "memory plan" in verdict.problems[0].message
    assert not wheel_loads(to_bytes(model), 1 << 20)


def test_subgraphs_that_call_each_other_without_end_are_refused():
    def calling(index):
        return graph(node("CALL_ONCE", [], [], init_subgraph_index=index), [], [])

    with pytest.raises(tk.ModelError, match="nested past the limit"):
        plan_arena(network(calling(1), calling(2), calling(1)), BOARDS["generic"])
