"""What compiling gives: plain data, which `_runtime` loads and `listing` prints."""

from typing import NamedTuple

from ..graph import Array, Network, Shape, Tensor
from .builder import Origin
from .memory import Value
from .state import StateKey, StatePiece

Kept = dict[tuple[int, int], Value]  # by graph and tensor index


class Place(NamedTuple):
    """Where an operand lies: a tk_operand, with the name of its field."""

    name: str
    field: int
    region: int
    offset: int
    stride: int
    extent: int
    is_written: bool
    has_slack: bool


class Call(NamedTuple):
    """A step whose operands have their places. csrc/runtime/executor.h explains the fields."""

    kernel: str
    args: bytes
    operands: list[Place]
    takes_block: bool
    span_end: int
    jump: int | None
    work: int
    macs: int
    origin: Origin | None


class Plan(NamedTuple):
    network: Network
    shapes: dict[Tensor, Shape]  # where a resize or an op overrules the declared one
    isa: str
    steps: list[Call]
    inputs: list[Value]
    outputs: list[Value]
    state: dict[StateKey, StatePiece]  # in saved order
    constants: dict[int, Array]  # by offset
    constant_bytes: int  # the steps' args follow
    state_bytes: int
    arena_bytes: int
    arena_extents: list[tuple[int, int]]  # the offsets and sizes that steps may write
    block_rows: int
    max_loop_work: int
    kept: Kept | None
