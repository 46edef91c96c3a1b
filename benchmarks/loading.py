"""A first load, a further one and a copy, against LiteRT's load; and a large model's memory."""

from __future__ import annotations

import copy
import pickle
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tinykernels as tk
from tinykernels._engine import tflite
from tinykernels._engine.graph import FLOAT32, Graph, Network, Node, Tensor
from tinykernels._engine.runtime.cache import forget_all
from tinykernels._tools.peers import calls as peers
from tinykernels._tools.peers.timing import Task, best_times
from tinykernels.compat.litert import Interpreter

from .models import corpus
from .race import CRASHES_LITERT, quiet
from .results import Figure, geometric_mean

_PEAK = """
import resource, sys, numpy, tinykernels as tk
def peak(): return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
before = peak()
tk.run(sys.argv[1], numpy.ones((2, 1, 5000), numpy.float32))
print(peak() - before)
"""


def _first_load(content: bytes) -> tk.Model:
    forget_all()
    return tk.Model(content)


def _interpreter(content: bytes) -> None:
    Interpreter(model_content=content, num_threads=1).allocate_tensors()


def times(seconds: float) -> Iterator[Figure]:
    if not (corpus() and peers.is_installed("litert")):
        return
    ratios = defaultdict(list)
    for path in corpus():
        content = path.read_bytes()
        if path.stem in CRASHES_LITERT or "Signal" in str(tk.inspect(content).as_json()["ops"]):
            continue
        model = tk.Model(content)
        tasks: dict[str, Task] = {
            "litert": (peers.litert, [content, 1]),
            "A first load": (_first_load, [content]),
            "A second load": (tk.Model, [content]),
            "A second `compat.litert` interpreter": (_interpreter, [content]),
            "A copy": (copy.deepcopy, [model]),
            "Unpickling": (pickle.loads, [pickle.dumps(model)]),
        }
        try:
            with quiet():
                found = best_times(tasks, seconds / 10)
        except (RuntimeError, ValueError):  # LiteRT refuses it
            continue
        for name in list(tasks)[1:]:
            ratios[name].append(found["litert"] / found[name])
    for name, each in ratios.items():
        label = f"{name} against LiteRT's load, geometric mean of {len(each)} models"
        yield Figure(label, geometric_mean(each), at_least=0.15 if "first" in name else 1)


def memory(seconds: float) -> Iterator[Figure]:
    x, y = Tensor((1, 5000), FLOAT32), Tensor((1, 5000), FLOAT32)
    weights = Tensor((5000, 5000), FLOAT32, data=np.ones((5000, 5000), FLOAT32))
    layer = Node("FULLY_CONNECTED", [x, weights], [y])
    with tempfile.TemporaryDirectory() as folder:
        size = (path := Path(folder, "large.tflite")).write_bytes(
            tflite.write(Network([Graph([layer], [x], [y])]))
        )
        # The child of a shell does not inherit our own peak.
        command = ["sh", "-c", '"$@"; true', "sh", sys.executable, "-c", _PEAK, str(path)]
        used = int(subprocess.check_output(command))
    yield Figure("`run` with a model of 100 MB: memory over its size", used / size, at_most=3)
