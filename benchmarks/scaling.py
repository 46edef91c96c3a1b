"""Loading, importing, and growth with the size of the work."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from tinykernels._tools.peers import calls as peers
from tinykernels._tools.peers.timing import best_times

from . import files, loading, threads, tools
from .limit import limits
from .models import corpus
from .results import Figure

_FIRST_ANSWER = """
import sys, time, numpy
x = numpy.zeros((1, 3, 40), numpy.int8)
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
_STARTS = {
    "ours": "import tinykernels; tinykernels.Model(sys.argv[1])(x)",
    "tflm": "from tflite_micro import runtime; it = runtime.Interpreter.from_file(sys.argv[1]);"
    "it.set_input(x, 0); it.invoke(); it.get_output(0)",
}


def _start(seconds: float) -> Iterator[Figure]:
    paths = [path for path in corpus() if path.stem == "v2_okay_nabu"]
    if not (paths and peers.is_installed("tflm")):
        return
    best = dict.fromkeys(_STARTS, float("inf"))
    with tempfile.TemporaryDirectory() as cache:  # with bytecode, as pip installs it
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        for who in [*_STARTS] * 25:
            command = [sys.executable, "-c", _FIRST_ANSWER.format(_STARTS[who]), *paths]
            best[who] = min(best[who], float(subprocess.check_output(command, env=environment)))
    name = "A new process, from NumPy imported to okay_nabu's first answer"
    yield Figure(name, best["ours"] * 1e3, "ms")
    yield Figure("The same against TFLM", best["tflm"] / best["ours"], at_least=1)


def _growth(seconds: float) -> Iterator[Figure]:
    for name, stream, clip in threads.streams():
        run = functools.partial(stream.run_many, threads=1)
        for what, small, large in (
            ("length", [clip(60)], [clip(600)]),
            ("clips", [clip(1)] * 200, [clip(1)] * 2000),
        ):
            times = best_times({"small": (run, [small]), "large": (run, [large])}, seconds)
            label = f"Time at ten times the {what}: {name}"
            yield Figure(label, times["large"] / times["small"], at_most=12)


FIGURES = {
    "limit": limits,
    "start": _start,
    "load": loading.times,
    "memory": loading.memory,
    "threads": threads.figures,
    "growth": _growth,
    "tools": tools.figures,
    "files": files.figures,
    "table": files.table,
    "compare": files.compare,
    "commands": files.commands,
}
