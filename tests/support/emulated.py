"""What emulated builds of TFLM computed. `tests/board/emulated.txt` says how to read it."""

import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tinykernels._engine.tflite import read

from . import measured, registry
from .rng import Rng

BOARDS = "cortex-m4", "arduino", "pico", "esphome"
_WEIGHTS_FOR_ONE_STEP = 100_000


class Emulated(NamedTuple):
    least_bytes: int | None  # None if the build refuses the model
    digest: str  # of the outputs; "!" if Invoke failed, and "?" if it was not run
    cycles: int | None


class Row(NamedTuple):
    name: str
    content: bytes
    network: object
    steps: list
    boards: dict


def digest(outputs):
    """Takes a tuple of arrays for each step."""
    return f"{zlib.crc32(b''.join(y.tobytes() for step in outputs for y in step)):08x}"


def models(kind):
    """Yields each model's name, file and inputs."""
    if kind == "case":
        for group in (each for family in registry.families() for each in registry.groups(family)):
            case = group.function(rng := Rng(f"{group.name}/0"), **group.variant)
            if case.target != "litert" and not (case.mask or case.specials):
                case = case.completed(rng)
                yield group.id, case.model, case.inputs[:4]
        return
    for name, content in measured.contents(kind).items():
        try:
            graph, rng = read(content).graphs[0], Rng(name)
        except ValueError:
            continue
        work = sum(tensor.size for tensor in graph.tensors)
        count = 2 if kind == "own" or work > _WEIGHTS_FOR_ONE_STEP else 24
        yield name, content, [_drawn(rng, graph.inputs, step) for step in range(count)]


def _drawn(rng, ports, step):
    return tuple(rng.array(port.shape, port.dtype, vary_loudness=step % 2 == 1) for port in ports)


def _cell(text):
    least, found, cycles = [*text.split(":"), "", ""][:3]
    return Emulated(None if least == "-" else int(least), found, int(cycles) if cycles else None)


@cache
def rows(kind):
    text = (Path(__file__).parents[1] / "board" / "emulated.txt").read_text()
    lines = (line.split() for line in text.splitlines() if line.startswith(kind))
    recorded = {name: rest for _, name, *rest in lines}
    found, made = [], list(models(kind))
    for name, content, steps in made:
        if name in recorded:
            (outline, *cells), network = recorded[name], read(content)
            if outline == f"{zlib.crc32(content) & 0xFFFF:04x}":
                boards = dict(zip(BOARDS, map(_cell, cells), strict=True))
                found.append(Row(name, content, network, steps, boards))
    assert not made or len(found) >= 0.8 * len(recorded), "too many models have changed"
    return found
