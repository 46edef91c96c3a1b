"""Finds the form of a network that needs the least arena, or fits one at the least cost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..._engine.graph import Network
from ..arena import plan_arena
from ..board import Board
from ..boards import BOARDS
from ..cycles import cycles_of
from ..findings import applying_rules
from ..rules import Harm
from .choosing import Choice, choices
from .curing import cured
from .initial_values import count_network_problems, without_initial_values
from .ordering import other_orders
from .planning import Planner
from .scratch import with_less_scratch
from .tidying import stripped

Goal = int | Literal["least"] | None

_REORDERED = "reordered the nodes"
_MOST_SLOWDOWN = 1.25  # for the least arena
_MOST_TRIALS = 7
_TRIED_NODES = 4000  # in all trials together, which bounds their time


class Fit(NamedTuple):
    network: Network
    arena_bytes: int
    cycles: int
    changes: list[str]

    def after(self, changes: list[str]) -> Fit:
        return self._replace(changes=[*changes, *self.changes])


def fitted(network: Network, boards: Sequence[Board], goal: Goal, usual_cycles: int) -> Fit:
    """Returns the best form for the first board, or the smallest if none reaches the goal.

    It gives up as little as it must: first nothing, then the boards that were not asked for, and
    then cycles. The reference kernels always stay right.
    """
    fits = [_in_best_order(network, _joined(boards, *BOARDS))[1]]
    if goal is None or _reaching(fits, goal):
        return fits[0]
    lean = without_initial_values(network, boards)
    planner, fit = _in_best_order(lean, _joined(boards, "generic"))
    changes = ["dropped a CALL_ONCE that changes nothing"] * (lean is not network)
    fits.append(fit.after(changes))
    changes += [_REORDERED] * (planner.network is not lean)
    if not _reaching(fits, goal):
        slower = *_without_scratch(planner), *_in_bands(planner, goal, usual_cycles)
        most = _MOST_SLOWDOWN * usual_cycles
        fits += [fit.after(changes) for fit in slower if goal != "least" or fit.cycles <= most]
    if enough := _reaching(fits, goal):
        return min(enough, key=lambda fit: fit.cycles)
    return min(fits, key=lambda fit: fit.arena_bytes)


def _joined(boards: Sequence[Board], *names: str) -> list[Board]:
    known = {board.name for board in boards}
    return [*boards, *(BOARDS[name] for name in names if name not in known)]


def _reaching(fits: list[Fit], goal: Goal) -> list[Fit]:
    return [fit for fit in fits if isinstance(goal, int) and fit.arena_bytes <= goal]


def _in_best_order(network: Network, boards: Sequence[Board]) -> tuple[Planner, Fit]:
    """Returns the order that a plan can pack best, and the best form of all the orders."""
    planners = [Planner(each, boards) for each in (network, *other_orders(network))]
    tightest = min(planners, key=lambda planner: max(planner.needs(), default=0))
    # TFLM's own placement, which some boards are left with, may favour another order.
    luckiest = min(planners, key=lambda planner: planner.arena.least_bytes)
    best, fit = tightest, _planned(tightest)
    if luckiest.arena.least_bytes < fit.arena_bytes:
        best, fit = luckiest, _planned(luckiest)
    return tightest, fit.after([_REORDERED] * (best is not planners[0]))


def _planned(planner: Planner) -> Fit:
    """Returns the network with a memory plan, if that helps and all the boards can read it."""
    network, boards, planned = planner.network, planner.boards, planner.planned()
    cycles, size = (
        sum(cycles_of(network, boards[0]).values()),
        plan_arena(planned, boards[0]).least_bytes,
    )
    is_misread = count_network_problems(planned, boards) > count_network_problems(network, boards)
    if is_misread or size >= planner.arena.least_bytes:
        return Fit(network, planner.arena.least_bytes, cycles, [])
    where = "every board" if len(boards) > 2 else boards[0].name
    return Fit(
        planned, size, cycles, [f"planned the memory, with overlaps that are safe on {where}"]
    )


def _without_scratch(planner: Planner) -> Iterator[Fit]:
    for network, count in with_less_scratch(planner):
        said = f"gave {count} of the convolutions a form that needs less scratch memory"
        yield _planned(Planner(network, planner.boards)).after([said])


def _in_bands(planner: Planner, goal: int | Literal["least"], usual_cycles: int) -> Iterator[Fit]:
    """Yields a few real forms. Each one's figures correct the estimates that pick the next."""
    cycles = cycles_of(planner.network, planner.boards[0])
    now, waiting = sum(cycles.values()), choices(planner, cycles)
    room, nodes_left = _MOST_SLOWDOWN * usual_cycles - now, _TRIED_NODES
    arena_error = cycle_error = 1.0
    for _ in range(_MOST_TRIALS):
        if not waiting or nodes_left < 0:
            return
        if goal == "least":
            choice = next((c for c in waiting if c.added_cycles * cycle_error <= room), waiting[-1])
        else:
            small_enough = (c for c in reversed(waiting) if c.arena_bytes * arena_error <= goal)
            choice = next(small_enough, waiting[0])
        waiting = [other for other in waiting if not _are_alike(other, choice, now)]
        if fit := _realized(choice, planner):
            nodes_left -= len(fit.network.graphs[0].nodes)
            arena_error = fit.arena_bytes / choice.arena_bytes
            cycle_error = (fit.cycles - now) / choice.added_cycles
            yield fit


def _are_alike(first: Choice, second: Choice, cycles: int) -> bool:
    is_as_small = abs(first.arena_bytes / second.arena_bytes - 1) <= 0.005
    return is_as_small and abs(first.added_cycles - second.added_cycles) <= 0.01 * cycles


def _realized(choice: Choice, planner: Planner) -> Fit | None:
    boards, banded = planner.boards, choice.applied(planner.network)
    sound = [board for board in boards if not _breaks_a_rule(planner.network, board)]
    if any(_breaks_a_rule(banded, board) for board in sound):
        banded = cured(banded, sound, approximate=False)[0]
        if any(_breaks_a_rule(banded, board) for board in sound):
            return None
    changes = [f"computed {cut.stretch} in {cut.bands} bands of rows" for cut in choice.cuts]
    return _planned(Planner(stripped(banded), boards)).after(changes)


def _breaks_a_rule(network: Network, board: Board) -> bool:
    return any(
        rule.harm in (Harm.REFUSED, Harm.WRONG) for _, rule in applying_rules(network, board)
    )
