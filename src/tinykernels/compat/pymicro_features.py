"""`pymicro_features`, over `tk.Frontend`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._stages.audio.frontend import Frontend

__all__ = ["MicroFrontend", "MicroFrontendOutput"]

_SAMPLES_PER_CALL = 160
_FEATURE_SCALE = 0.0390625


@dataclass
class MicroFrontendOutput:
    features: list[float]  # empty until a whole window has arrived
    samples_read: int


class MicroFrontend:
    def __init__(self) -> None:
        self._frontend = Frontend()

    def process_samples(self, audio: Any) -> MicroFrontendOutput:
        """Reads the first 10 ms of 16 kHz, 16-bit samples, however many there are."""
        if type(audio) is not bytes:
            audio = _first_bytes(memoryview(audio))
        if len(audio) < 2 * _SAMPLES_PER_CALL:
            raise ValueError(
                f"the audio has {len(audio)} bytes, but a call needs {2 * _SAMPLES_PER_CALL}"
            )
        frames = self._frontend(np.frombuffer(audio, np.int16, _SAMPLES_PER_CALL))
        features = (frames[0] * _FEATURE_SCALE).tolist() if len(frames) else []
        return MicroFrontendOutput(features, _SAMPLES_PER_CALL)

    ProcessSamples = process_samples  # its name before version 2

    def reset(self) -> None:
        self._frontend.reset()


def _first_bytes(audio: memoryview) -> bytes:
    if audio.itemsize != 1 and audio.format.lstrip("<=@") != "h":
        raise TypeError(
            f"expected bytes or int16 samples, found {np.asarray(audio).dtype}; convert float "
            "audio with (x * 32768).clip(-32768, 32767).astype(np.int16)"
        )
    return (audio[: 2 * _SAMPLES_PER_CALL] if audio.ndim == 1 else audio).tobytes()
