"""What a benchmark measures, and what it aims for."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

PEER_NAMES = {
    "tflm": "TFLM",
    "litert": "LiteRT",
    "openvino": "OpenVINO",
    "numpy": "NumPy",
    "pymicro": "pymicro-features",
    "mul": "our MUL",
    "run": "our `run`",
}

Targets = dict[tuple[str, str], float]  # by ("call" or "row", peer): the least speed-up


@dataclass
class Result:
    """Times in seconds. A peer's time is for the work of one call."""

    name: str
    call: float
    row: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    targets: Targets = field(default_factory=dict)
    macs: int = 0
    group: str = ""  # of the results that make one mean

    @property
    def gmacs(self) -> float:
        return self.macs / self.call / 1e9

    def speedup(self, mode: str, peer: str) -> float | None:
        ours = self.call if mode == "call" else self.row
        return self.peers[peer] / ours if ours and peer in self.peers else None

    @property
    def speedup_over_best(self) -> float | None:
        """Leaves out TFLM, whose reference kernels are not meant to be fast."""
        times = [time for peer, time in self.peers.items() if peer != "tflm"]
        return min(times) / self.call if times else None

    @property
    def misses(self) -> list[str]:
        return [
            f"{PEER_NAMES[peer]} per {mode}: {ratio:.2f}x, not {target:.3g}x"
            for (mode, peer), target in self.targets.items()
            if (ratio := self.speedup(mode, peer)) is not None and ratio < target
        ]


Benchmark = Callable[[str, float], Result | None]  # takes its name and the seconds to spend


@dataclass
class Figure:
    """A single number, such as a geometric mean, and the bound that it should keep."""

    name: str
    value: float
    unit: str = "x"
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self) -> bool:
        return (self.at_least or -math.inf) <= self.value <= (self.at_most or math.inf)


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))
