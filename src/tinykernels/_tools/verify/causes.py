"""Looks for the common reasons why a board's dump differs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..._board.boards import BOARDS
from ..._board.findings import findings
from ..._board.problems import Problem
from ..._board.rules import Harm
from ..._board.survey import survey
from ..._data.arrays.reader import Block
from ..._data.spelling import given
from ..._engine.errors import ModelError
from ..._engine.graph import INT8, UINT8
from ..._model import Model, network_of
from ..trace import Tracer, each_step
from .report import Difference, Finding

# Compares the dump again, and returns None if that is not possible.
Attempt = Callable[[Tracer, Iterable[Block]], Finding | None]

_MOST_FAULTS = 3


def causes(model: Model, stream: Iterable[Block], report: Finding, attempt: Attempt) -> list[str]:
    """Returns a cause that is proved by comparing again, or else those that would fit."""
    if report.first is None:
        return []
    proved = itertools.chain(
        _other_arithmetic(model, stream, attempt), _shifted_input(model, stream, report, attempt)
    )
    if cause := next(proved, None):
        return [cause]
    return [
        *_overwritten_input(model, stream, report.first, report),
        *_known_faults(model, report.first),
    ]


def _other_arithmetic(model: Model, stream: Iterable[Block], attempt: Attempt) -> Iterator[str]:
    own, choices = model._target, list[tuple[dict[str, Any], str]]()
    for option, is_on, reasons in (
        (
            "legacy_multipliers",
            own.float32_multipliers,
            ("TFLM is from before October 2026", "TFLM is since October 2026"),
        ),
        ("fused", own.fused, ("compiler fuses multiply and add", "compiler does not fuse")),
    ):
        word = "without" if is_on else "with"
        choices.append(
            (
                {option: not is_on},
                f"{word} {given(option, True)} it is equal: the board's {reasons[is_on]}",
            )
        )
    tried = {
        own,
        own._replace(fused=not own.fused),
        own._replace(float32_multipliers=not own.float32_multipliers),
    }
    for name, board in BOARDS.items():
        if board.target not in tried:
            tried.add(board.target)
            changes = {"board": name, "legacy_multipliers": None, "fused": None}
            choices.append(
                (
                    changes,
                    f"with {given('board', name)} it is equal: the board rounds as that build does",
                )
            )
    for changes, cause in choices:
        try:
            tracer = Tracer(model, **changes)
        except ValueError:
            continue
        if (again := attempt(tracer, stream)) is not None and again.is_equal:
            yield cause


def _shifted_input(
    model: Model, stream: Iterable[Block], report: Finding, attempt: Attempt
) -> Iterator[str]:
    # A cast between uint8 and int8 keeps the bits, where it should subtract 128.
    if not any(port.dtype in (INT8, UINT8) for port in model.inputs):
        return
    shifted = (
        tuple((x.view(UINT8) ^ 128).view(x.dtype) if x.dtype in (INT8, UINT8) else x for x in block)
        for block in stream
    )
    if (again := attempt(Tracer(model), shifted)) is None:
        return
    explains_outputs = report.first_output is not None and again.first_output is None
    explains_input = _is_input(model, report.first) and not _is_input(model, again.first)
    if again.is_equal or explains_outputs or explains_input:
        yield (
            "every input value on the board is off by 128: a uint8 value becomes int8 by "
            "subtracting 128, and not by a cast"
        )


def _is_input(model: Model, difference: Difference | None) -> bool:
    return difference is not None and difference.place.tensor in network_of(model).graphs[0].inputs


def _overwritten_input(
    model: Model, stream: Iterable[Block], first: Difference, report: Finding
) -> Iterator[str]:
    # TFLM uses an input's memory again once the nodes that read it have run.
    output = report.first_output
    if _is_input(model, first) and (output is None or output.step > first.step):
        yield "Invoke overwrites the input, so print it before Invoke, and not after"
    elif first.step:
        steps = itertools.islice(each_step(stream), first.step - 1, first.step + 1)
        before, now = ([values.copy() for values in step] for step in steps)
        if all(map(np.array_equal, before, now)):
            yield (
                f"step {first.step} repeats an input on which the board was right: Invoke "
                "overwrites the input, so fill it again before every Invoke"
            )


def _known_faults(model: Model, first: Difference) -> Iterator[str]:
    """Yields what some board is known to do to the nodes up to the first that differs."""
    try:
        surveyed = survey(network_of(model))
    except ModelError:
        return
    last = len(surveyed.network.graphs[0].nodes) if first.place.node is None else first.place.node
    boards: dict[tuple[str, str | None], tuple[Problem, list[str]]] = {}
    for name, board in BOARDS.items():
        if board.is_meant_for(surveyed.network) and not _is_input(model, first):
            for harm, problem in findings(surveyed, board):
                if harm is not Harm.REFUSED and (problem.subgraph or (problem.node or 0) <= last):
                    boards.setdefault((problem.message, problem.remedy), (problem, []))[1].append(
                        name
                    )
    for problem, names in itertools.islice(boards.values(), _MOST_FAULTS):
        remedy = f". {problem.remedy}" if problem.remedy else ""
        yield f"this is known on {', '.join(dict.fromkeys(names))}: {problem}{remedy}"
