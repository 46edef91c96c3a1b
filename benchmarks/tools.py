"""Other tools, unmodified, on their own runtime and on ours: ten seconds of speech, end to end."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import tinykernels as tk
from tinykernels._tools.peers.timing import best_times
from tinykernels.compat import litert, pymicro_features, tflite_c, tflite_micro

from .kernels import speech
from .race import quiet
from .results import Figure

Job = Callable[[], Any]


def _chunks(samples: int) -> list[bytes]:
    return [chunk.tobytes() for chunk in speech(10).reshape(-1, samples)]


def _wake_word() -> tuple[str, Any]:
    """The okay_nabu model that pymicro-wakeword ships, and its inputs."""
    import pymicro_wakeword

    path = Path(pymicro_wakeword.__file__).with_name("models") / "okay_nabu.tflite"
    features = tk.quantize_features(tk.Frontend()(speech(10)))
    return str(path), features[: len(features) // 3 * 3].reshape(-1, 1, 3, 40)


def _tflm_script(is_ours: bool) -> Job:
    runtime = tflite_micro.runtime if is_ours else importlib.import_module("tflite_micro").runtime
    path, steps = _wake_word()
    it = runtime.Interpreter.from_file(path)
    return lambda: [(it.set_input(x, 0), it.invoke(), it.get_output(0)) for x in steps]


def _litert_script(is_ours: bool) -> Job:
    module = litert if is_ours else importlib.import_module("ai_edge_litert.interpreter")
    path, steps = _wake_word()
    it = module.Interpreter(path, num_threads=1)
    it.allocate_tensors()
    source, target = it.get_input_details()[0]["index"], it.get_output_details()[0]["index"]
    return lambda: [(it.set_tensor(source, x), it.invoke(), it.get_tensor(target)) for x in steps]


def _features(is_ours: bool) -> Job:
    module = pymicro_features if is_ours else importlib.import_module("pymicro_features")
    frontend, chunks = module.MicroFrontend(), _chunks(160)
    return lambda: list(map(frontend.process_samples, chunks))


def _micro_wake_word(is_ours: bool) -> Job:
    import pymicro_wakeword as tool

    frontend = pymicro_features.MicroFrontend if is_ours else tool.microwakeword.MicroFrontend
    with mock.patch.object(tool.microwakeword, "MicroFrontend", frontend):
        features = tool.MicroWakeWordFeatures()
    library = tflite_c.library_path() if is_ours else None
    word = tool.MicroWakeWord.from_builtin(tool.Model.OKAY_NABU, libtensorflowlite_c_path=library)
    chunks = _chunks(1280)
    return lambda: [
        word.process_streaming(f) for c in chunks for f in features.process_streaming(c)
    ]


def _open_wake_word(is_ours: bool) -> Job:
    import pyopen_wakeword as tool

    library = {"libtensorflowlite_c_path": tflite_c.library_path() if is_ours else None}
    features = tool.OpenWakeWordFeatures.from_builtin(**library)
    word = tool.OpenWakeWord.from_builtin(tool.Model.OKAY_NABU, **library)
    chunks = _chunks(1280)
    return lambda: [
        [*word.process_streaming(f)] for c in chunks for f in features.process_streaming(c)
    ]


_TOOLS = [
    ("A `tflite_micro` script on okay_nabu", "tflite_micro", _tflm_script),
    ("A LiteRT script on okay_nabu", "ai_edge_litert", _litert_script),
    ("pymicro-features", "pymicro_features", _features),
    ("pymicro-wakeword", "pymicro_wakeword", _micro_wake_word),
    ("pyopen-wakeword", "pyopen_wakeword", _open_wake_word),
]
_TARGETS = {"ai_edge_litert": 2.2}


def figures(seconds: float) -> Iterator[Figure]:
    for name, package, make_job in _TOOLS:
        if all(map(importlib.util.find_spec, (package, "pymicro_wakeword"))):
            with quiet():
                tasks = {who: (make_job(who == "ours"), []) for who in ("ours", "theirs")}
            times = best_times(tasks, 2 * seconds)
            label, ratio = f"{name}, on `tinykernels.compat`", times["theirs"] / times["ours"]
            yield Figure(label, ratio, at_least=_TARGETS.get(package))
