"""What tinykernels knows about one build of TFLM."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Any, Literal

from .._engine.graph import Network
from .._engine.targets import Target
from .problems import Problem

if TYPE_CHECKING:
    from .arena.requests import Kernel
    from .arena.structs import Structs
    from .rules import Rule


@dataclass(frozen=True, eq=False, kw_only=True)
class Board:
    """Holds a build's data and rules. Each file in `builds/` makes one."""

    name: str
    description: str
    version: str
    library: str  # whose kernels it has, as a message names them
    target: Target  # its arithmetic
    structs: Structs
    kernels: Mapping[str, Kernel]  # what they ask of the arena, by op
    vectors: Literal["", "DSP", "MVE", "S3"] = ""  # by which the library chooses its kernels
    # Which order of loops its integer layers have. With none, their tensors may not overlap.
    loops: Literal["reference", "CMSIS-NN", "ESP-NN"] | None = None
    lacks: frozenset[str] = frozenset()  # ops that today's TFLM has
    rules: tuple[Rule, ...] = ()
    network_rules: tuple[Callable[[Network], Iterable[Problem]], ...] = ()
    variables_apart: bool = False  # whether the records of variables have an arena of their own
    arena_retries: tuple[float, ...] = ()  # the multiples of its arena that the firmware then tries
    # Whether a verdict for another board should tell of this one.
    is_meant_for: Callable[[Network], bool] = lambda network: True
    # How much longer chips were measured to take than the cycles that are counted.
    slowdown: tuple[float, float] = (0.95, 1.5)
    caveat: str | None = None  # why its figures may be off
    # The chips and products that it stands for, and for each whether its FPU fuses.
    chips: Mapping[str, bool] = field(default_factory=dict)
    chip: str | None = None  # the one by which it was asked for

    @property
    def measurements(self) -> dict[str, Any]:
        """Returns what `builds/NAME.json` has: the costs in "cycles", and the sizes of "code"."""
        return _measurements(self.name)


@cache
def _measurements(name: str) -> dict[str, Any]:
    file = resources.files(f"{__package__}.builds") / f"{name}.json"
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}
