"""A compiled model as stable text: a line for each step. docs/architecture.md explains it."""

from __future__ import annotations

from collections.abc import Iterator

from ... import _native
from .plan import Place, Plan


def listing(plan: Plan) -> Iterator[str]:
    constant_bytes = plan.constant_bytes + sum(len(step.args) for step in plan.steps)
    yield (
        f"blocks of {plan.block_rows} rows; {constant_bytes} bytes of constants, "
        f"{plan.state_bytes} of state, {plan.arena_bytes} of arena"
    )
    regions = {_native.CONSTANTS: "const", _native.STATE: "state", _native.ARENA: "arena"}
    ports = [f"in{k}" for k in range(len(plan.inputs))]
    ports += [f"out{k}" for k in range(len(plan.outputs))]
    regions |= dict(enumerate(ports, _native.FIRST_PORT))

    def place(at: Place) -> str:
        return f"{at.name}={regions[at.region]}[{at.offset}:{at.offset + at.extent}]"

    span_end = 0
    for index, step in enumerate(plan.steps):
        span_end = step.span_end or span_end
        pace = "span" if index < span_end else "block" if step.takes_block else "row"
        words = [f"{index:3} {pace:5} {step.kernel}"]
        words += [place(operand) for operand in step.operands if not operand.is_written]
        words += ["->", *(place(operand) for operand in step.operands if operand.is_written)]
        if step.jump is not None:
            words.append("next row" if step.jump == _native.SKIP_ROW else f"step {step.jump}")
        yield " ".join(words) + (f"  # {step.origin}" if step.origin else "")
