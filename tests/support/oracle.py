"""TFLM's own answers, or LiteRT's, from its wheel in a long-lived child process."""

import atexit
import contextlib
import importlib.util
import os
import pickle
import platform
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tinykernels._engine.graph import OPAQUE
from tinykernels._engine.tflite import read
from tinykernels._tools.peers.calls import PACKAGES, TITLES

from .builders import to_bytes

LEGACY_DIRECTORY = Path(sys.prefix, "legacy-oracle")  # see tools/install_legacy_oracle.py
# So large that malloc maps fresh pages for it: untouched ones are free, and all start as zeros.
ARENA_BYTES = 64 << 20


class Refused(Exception):
    """TFLM raised an error."""


class Crashed(Exception):
    """TFLM's process died, or took too long (SIGALRM)."""


class Answer(NamedTuple):
    outputs: list  # for each step, a list of arrays
    statuses: list  # for each step, what Invoke returned
    tensors: list  # if asked for: for each step, arrays by their index in the main graph


def is_live():
    """Whether tests ask TFLM itself. Where its wheel exists, they must, unless told otherwise."""
    mode = os.environ.get("TINYKERNELS_ORACLE") or "live"
    if mode not in ("live", "recorded"):
        raise ValueError(f"TINYKERNELS_ORACLE must be 'live' or 'recorded', not {mode!r}")
    return mode == "live" and (sys.platform, platform.machine()) == ("linux", "x86_64")


def run(
    model,
    steps,
    *,
    tensors=False,
    legacy=False,
    target="tflm",
    resolver="BUILTIN_REF",
    arena_bytes=ARENA_BYTES,
    timeout=120,
):
    """Runs a fresh interpreter over `steps`, each a tuple of inputs or a lone array.

    `tensors=True` also gives every tensor that a node of the main graph computes, and the
    variables. `legacy=True` asks the wheel from before TFLM changed its multipliers, and
    `target="litert"` LiteRT with that `resolver`. Skips the calling test where the oracle is not
    live.
    """
    if not is_live():
        import pytest

        pytest.skip("needs the tflite-micro wheel")
    data = to_bytes(model)
    main = read(data).graphs[0]
    steps = [as_inputs(step) for step in steps]
    indices = defined_tensors(main) if tensors else None
    request = data, steps, len(main.outputs), indices, arena_bytes if target == "tflm" else resolver
    return Answer(*_child(legacy, target).ask(request, timeout))


def as_inputs(step):
    """TFLM would misread strided or byte-swapped arrays."""
    arrays = map(np.asarray, step if isinstance(step, tuple | list) else [step])
    return tuple(array.astype(array.dtype.newbyteorder("="), order="C") for array in arrays)


def defined_tensors(graph):
    """Leaves out resources, on which GetTensor crashes, and empty tensors, on which it raises."""
    computed = {tensor for node in graph.nodes for tensor in node.outputs}
    return [
        index
        for index, tensor in enumerate(graph.tensors)
        if (tensor in computed or tensor.is_variable) and tensor.dtype != OPAQUE and tensor.size
    ]


class _Child:
    def __init__(self, environment, target):
        self._environment, self._target = environment, target
        self._process = None
        atexit.register(self._stop)

    def ask(self, request, timeout):
        if self._process is None:
            self._start()
        self._log.truncate(0)
        try:
            pickle.dump((timeout, request), self._process.stdin, protocol=4)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            code, log = self._process.wait(), self._read_log()
            self._stop()
            cause = signal.Signals(-code).name if code < 0 else f"exit status {code}"
            raise Crashed(f"{TITLES[self._target]} died with {cause}\n{log}") from None
        except BaseException:  # such as Ctrl-C: the reply would go to the next request
            self._stop()
            raise
        if isinstance(reply, str):
            raise Refused(f"{TITLES[self._target]} raised {reply}\n{self._read_log()}")
        return reply

    def _start(self):
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("oracle_child.py"), self._target],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=self._environment,
        )

    def _stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            for stream in (self._process.stdin, self._process.stdout, self._log):
                with contextlib.suppress(BrokenPipeError):
                    stream.close()
            self._process = None

    def _read_log(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")[-4000:]


@cache
def _child(legacy, target):
    environment = dict(os.environ, OPENBLAS_NUM_THREADS="1")
    environment.pop("LD_PRELOAD", None)  # sanitizers are for our code
    otherwise = "or set TINYKERNELS_ORACLE=recorded"
    if legacy:
        if not (LEGACY_DIRECTORY / "tflite_micro").is_dir():
            raise RuntimeError(f"run `python tools/install_legacy_oracle.py`, {otherwise}")
        environment["PYTHONPATH"] = str(LEGACY_DIRECTORY)
    elif importlib.util.find_spec(PACKAGES[target]) is None:
        raise RuntimeError(f"install the {PACKAGES[target]} that pyproject.toml pins, {otherwise}")
    return _Child(environment, target)
