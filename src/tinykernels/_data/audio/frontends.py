"""Front ends by name, and the one that a model's input betrays."""

from __future__ import annotations

import math
import re
from typing import Any

from ..._engine.graph import INT8, Graph, Tensor
from ..._engine.ops import has_state
from ..._stages.audio.cepstrum import silence_level
from ..._stages.audio.frontend import Frontend
from ..._stages.audio.mfcc import MFCC
from ..._stages.audio.settings import defaults_of
from ..samples import long_axes
from ..spelling import given
from ..values import held_range, quantized_input
from .waveforms import takes_waveform

Settings = dict[str, Any]
FrontendSource = str | Frontend | MFCC

SAMPLES = "none"
FRONTENDS: dict[str, tuple[type[Frontend | MFCC], Settings]] = {
    "microwakeword": (Frontend, {"variant": "tflm"}),
    "microwakeword-v1": (Frontend, {"variant": "tflm", "step_ms": 20}),
    "micro_speech": (Frontend, {"variant": "signal", "step_ms": 20}),
    "speech_commands": (MFCC, {}),
    "arm_ml_zoo": (MFCC, {"window_ms": 40, "step_ms": 20, "num_coefficients": 10}),
    "mlperf_tiny": (
        MFCC,
        {"step_ms": 20, "num_coefficients": 10, "normalize": True, "variant": "signal"},
    ),
}

_CHANNELS = 40
_MICRO_SPEECH_FRAMES = 49
_FEATURE_SCALE = 26 / 255
_FEATURE_TOLERANCE = 0.05  # calibration may have met no feature as loud as 26, or a louder one
_WITH_MFCC_OPS = {
    (98, 40): "speech_commands",
    (49, 40): "speech_commands,step_ms=20",
    (49, 10): "arm_ml_zoo",
    (25, 10): "arm_ml_zoo,step_ms=40",
}


def parse_frontend(text: FrontendSource) -> tuple[str, Settings]:
    """Returns SAMPLES or a name in FRONTENDS, and the changes to it, for NAME[,KEY=VALUE...]."""
    if isinstance(text, Frontend | MFCC):
        return _nearest_preset(text)
    if not isinstance(text, str):
        raise TypeError(f"frontend must be a name, a Frontend or an MFCC, found {text!r}")
    first, *pairs = (part.strip() for part in text.split(","))
    names = {re.sub("[-_]", "", name): name for name in (*FRONTENDS, SAMPLES)}
    if (name := names.get(re.sub("[-_ ]", "", first.lower()))) is None:
        raise ValueError(f"expected one of {', '.join(names.values())}, found {first!r}")
    values = (pair.partition("=") for pair in pairs)
    changes = {key.replace("-", "_"): _setting_value(value) for key, _, value in values}
    _check_keys(name, changes)
    return name, changes


def _nearest_preset(frontend: Frontend | MFCC) -> tuple[str, Settings]:
    settings = frontend._arguments()

    def changes_to(name: str) -> Settings:
        kind, preset = FRONTENDS[name]
        usual = defaults_of(kind) | preset
        return {key: value for key, value in settings.items() if value != usual[key]}

    alike = [name for name, (kind, _) in FRONTENDS.items() if isinstance(frontend, kind)]
    name = min(alike, key=lambda name: len(changes_to(name)))
    return name, changes_to(name)


def _check_keys(name: str, changes: Settings) -> None:
    for key in changes:
        if name == SAMPLES or key not in defaults_of(FRONTENDS[name][0]):
            raise ValueError(f"{name} has no setting {key!r}")


def _setting_value(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


def spelled(name: str, changes: Settings) -> str:
    """Spells a front end as `parse_frontend` reads it."""
    return ",".join([name, *(f"{key}={value}" for key, value in changes.items())])


def make_frontend(name: str, changes: Settings) -> Frontend | MFCC:
    _check_keys(name, changes)
    kind, preset = FRONTENDS[name]
    try:
        return kind(**preset | changes)
    except TypeError as error:
        raise ValueError(error) from None


def infer_frontend(graph: Graph) -> str | None:
    """Returns NAME[,KEY=VALUE...] if the model shows which front end it was trained with.

    The shape of an input is never enough, since log-mel features and MFCCs have the same shapes.
    """
    if len(graph.inputs) != 1 or not graph.outputs:
        return None
    if takes_waveform(graph):
        return SAMPLES
    port = quantized_input(graph)
    if port is None:
        return None
    return _infer_mfcc(graph.inputs[0], port) or _infer_microfrontend(graph, port)


def _infer_microfrontend(graph: Graph, quantized: Tensor) -> str | None:
    # Its features run from 0 to 26, and training scripts quantize them to just that range.
    port = graph.inputs[0]
    has_its_range = quantized.dtype == INT8 and quantized.zero_point == -128
    has_its_range &= math.isclose(quantized.scale, _FEATURE_SCALE, rel_tol=_FEATURE_TOLERANCE)
    if not has_its_range:
        return None
    takes_frames = port.rank == 3 and port.shape[::2] == (1, _CHANNELS)
    if takes_frames and graph.outputs[0].size == 1 and has_state(graph):
        # Striding came with the 10 ms step.
        return "microwakeword" if port.shape[1] > 1 else "microwakeword-v1"
    one_second = [_MICRO_SPEECH_FRAMES * _CHANNELS], [_MICRO_SPEECH_FRAMES, _CHANNELS]
    return "micro_speech" if long_axes(port.shape) in one_second else None


def _infer_mfcc(declared: Tensor, port: Tensor) -> str | None:
    # A calibrated input reaches down to digital silence, whose level differs between the kinds.
    axes = long_axes(declared.shape)
    shape = next((s for s in _WITH_MFCC_OPS if axes in (list(s), [math.prod(s)])), None)
    if shape is None:
        return None
    lowest, _ = held_range(port)
    if math.isclose(lowest, silence_level("ops"), rel_tol=0.02):
        return _WITH_MFCC_OPS[shape]
    is_mlperf = shape == (49, 10) and math.isclose(lowest, silence_level("signal"), rel_tol=0.02)
    return "mlperf_tiny" if is_mlperf else None


def frontend_question(graph: Graph) -> str:
    return (
        f"cannot tell which front end makes {', '.join(map(str, graph.inputs))} from audio; "
        f"name it with {given('frontend')} (none for the samples themselves), "
        "or give features as .npy files"
    )
