"""Detection as ESPHome's micro_wake_word component does it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

USUAL_WINDOW = 5
USUAL_CUTOFF = 0.85
REFRACTORY_FRAMES = 100


class Detection(NamedTuple):
    step: int  # whose frames were arriving
    probability: float  # the mean over the window


class Detector:
    """Finds the wake word in one stream of probabilities, which run from 0 to 255.

    Unlike the firmware just after boot, it listens from the first step.
    """

    def __init__(self, cutoff: float, window: int, frames_per_step: int) -> None:
        self.detections: list[Detection] = []
        self.highest = 0.0  # of the window's mean
        self._cutoff = int(cutoff * 255)
        self._frames_per_step = min(frames_per_step, 2 * REFRACTORY_FRAMES + 1)  # more add nothing
        self._window = window
        self._step = 0
        self._listen_after(0)

    def _listen_after(self, frames: int) -> None:
        self._deaf_frames = frames
        self._recent = deque([0] * self._window, self._window)
        self._total = 0

    def add(self, probabilities: Iterable[int]) -> None:
        for probability in probabilities:
            # The frames before a step's last see the old window, which may be due for its test.
            if self._deaf_frames > 0:
                for _ in range(self._frames_per_step - 1):
                    self._hear_frame()
            self._total += probability - self._recent[0]
            self._recent.append(probability)
            self.highest = max(self.highest, self._mean())
            self._hear_frame()
            self._step += 1

    def _hear_frame(self) -> None:
        if self._recent[-1] < self._cutoff:
            self._deaf_frames -= 1
        if self._deaf_frames <= 0 and self._total > self._cutoff * self._window:
            self.detections.append(Detection(self._step, self._mean()))
            self._listen_after(REFRACTORY_FRAMES)

    def _mean(self) -> float:
        return self._total / (255 * self._window)
