"""The target of `adapt`: random graphs, which must give the same bytes on TFLM's wheel."""

import tempfile
from pathlib import Path

import tinykernels as tk
from support import oracle
from support.adapted import assert_same_on_the_wheel, is_repeatable, steps_for
from tinykernels._board.boards import BOARDS
from tinykernels._engine.tflite import read

from . import models
from .entangling import FAMILIES, entangle
from .layers import stack_of_layers
from .mutations import mutate
from .sources import valid_network
from .verdicts import Finding, notes, outcome


def random_file(rng):
    if rng.chance(0.5):
        image = 1, *rng.shape(2, 8, 28), rng.choice((1, 3, 8, 16))
        network = stack_of_layers(rng, image, most_layers=6)[0]
    else:
        network = valid_network(rng, FAMILIES if rng.chance() else None)[0]
    if rng.chance(0.2):
        entangle(rng, network)
    elif rng.chance(0.2):
        mutate(rng, network)
        models.declare_inferred_shapes(network)
    for tensor in network.graphs[0].inputs:
        tensor.data = None  # feeding it would overwrite a buffer that equal constants share
    return models.written(network)


def adapted_file(rng, data, board):
    """The new file's bytes, or None if it cannot be done."""
    arena = rng.choice((None, "least", "least", rng.integer(1000, 20_000)))
    notes.append(lambda: f"board={board} arena={arena}\n{models.describe(read(data))}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "adapted.tflite")
        result = outcome(tk.ModelError, tk.adapt, data, output=path, board=board, arena=arena)
        if not isinstance(result, Exception):
            return path.read_bytes()
        if "please report" in str(result) or path.exists():
            raise Finding(str(result))
    return None


def adapted(rng):
    data, board = (
        random_file(rng),
        rng.choice([None, None, *(name for name in BOARDS if name != "esphome")]),
    )
    if not data or not (content := adapted_file(rng, data, board)):
        return False
    if oracle.is_live() and is_repeatable(content, steps := steps_for(tk.Model(content), 3)):
        assert_same_on_the_wheel(data, content, steps)
    return True
