"""What builds of TFLM were seen to do with a model. `tests/board/measured.txt` says how."""

import os
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tinykernels._board.survey import survey
from tinykernels._engine.tflite import read

from . import registry
from .board_models import board_models
from .builders import to_bytes
from .rng import Rng

BOARDS = "generic", "cortex-m4", "cortex-m55", "esp32", "esp32-s3"


class Measured(NamedTuple):
    least_bytes: int | None  # None if the build refuses the model
    differs: bool  # in its outputs, from the generic build


class Row(NamedTuple):
    name: str
    content: bytes
    network: object
    prepared: object  # as TFLM's kernels reshape it
    boards: dict


def outline(network):
    """A digest of all that decides the arena, which tells when a parity case has been changed."""
    nodes = [node for graph in network.graphs for node in graph.nodes]
    facts = [(n.op, [t and (t.shape, t.type_name) for t in (*n.inputs, *n.outputs)]) for n in nodes]
    return f"{zlib.crc32(repr(facts).encode()) & 0xFFFF:04x}"


def contents(kind):
    if kind == "own":
        return {name: to_bytes(model) for name, model in board_models().items()}
    if kind == "case":
        groups = [group for family in registry.families() for group in registry.groups(family)]
        names = {name for each, name in _lines() if each == kind}
        return {
            group.id: to_bytes(group.function(Rng(f"{group.name}/0"), **group.variant).model)
            for group in groups
            if group.id in names
        }
    folder = os.environ.get("TINYKERNELS_CORPUS")
    paths = sorted(Path(folder).rglob("*.tflite")) if folder else []
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@cache
def _lines():
    text = (Path(__file__).parents[1] / "board" / "measured.txt").read_text()
    lines = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {(kind, name): rest for kind, name, *rest in lines}


def _measured(cell):
    return Measured(None if cell == "-" else int(cell.rstrip("*")), cell.endswith("*"))


@cache
def rows(kind):
    """`kind` is "own" (`board_models`), "case" (the first seed of parity cases) or "corpus"."""
    found, made = [], contents(kind)
    for name, content in made.items():
        if (kind, name) in _lines():
            (digest, *cells), network = _lines()[kind, name], read(content)
            boards = {b: _measured(c) for b, c in zip(BOARDS, cells, strict=True) if c != "?"}
            if digest == outline(network):
                found.append(Row(name, content, network, survey(network).prepared, boards))
    recorded = sum(each == kind for each, _ in _lines())
    assert not made or len(found) >= 0.9 * recorded, "too many models have changed"
    return found
