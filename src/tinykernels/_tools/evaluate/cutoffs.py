"""A wake word's recall against its false accepts, at every cutoff that a device can have."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._data.audio.frontends import frontend_question
from ..._data.folders import InputFile
from ..._data.setup import Setup
from ..._data.sources import InputStream
from ..._engine.graph import Array
from ..answers.scores import MainOutput, Scores
from ..answers.wake_word import REFRACTORY_FRAMES, USUAL_CUTOFF, USUAL_WINDOW, Detector
from ..plots.figures import save_curve
from ..result import ResultOnFiles
from ..runner import FileJob, Outcome, Steps
from ..wording import counted, percent

if TYPE_CHECKING:
    from ..page import Page

LEVELS = 256

_SHOWN_LEVELS = 25, 64, 127, 191, 216, 229, 242, 252
_FRAME_SECONDS = 0.01
# A model fires some time after the word, and a device listens on where a clip has ended.
_SILENCE_SECONDS = 1.0


@dataclass(kw_only=True)
class WakeWordEvaluation(ResultOnFiles):
    """Has an entry in each list for every cutoff. A positive that could not be run is missed."""

    positives: int
    negative_hours: float
    chosen: int  # the entry of the manifest's cutoff
    detected: list[int] = field(repr=False)  # positives
    false_accepts: list[int] = field(repr=False)

    @property
    def cutoff(self) -> list[float]:
        return [level / (LEVELS - 1) for level in range(LEVELS)]

    @property
    def recall(self) -> list[float]:
        return [count / self.positives for count in self.detected]

    @property
    def false_accepts_per_hour(self) -> list[float]:
        return [count / (self.negative_hours or np.nan) for count in self.false_accepts]

    def _facts(self) -> dict[str, Any]:
        lists = "cutoff", "recall", "false_accepts", "false_accepts_per_hour"
        shown = "positives", "negative_hours", "chosen", *lists
        return {key: getattr(self, key) for key in shown} | super()._facts()

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Saves the curve as a PNG."""
        sizes = f"{self.positives:,} positives, {self.negative_hours:.3g} hours of negatives"
        title = f"{Path(self.model).name}: {sizes}"
        save_curve(Path(path), title, self.false_accepts_per_hour, self.recall, self.chosen)

    def _show(self, page: Page) -> None:
        levels, rates = sorted({*_SHOWN_LEVELS, self.chosen}), self.false_accepts_per_hour
        rows = [
            [
                "*" if level == self.chosen else "",
                f"{self.cutoff[level]:.2f}",
                percent(self.recall[level]),
                f"{self.false_accepts[level]:,}",
                f"{rates[level]:,.2f}",
            ]
            for level in levels
        ]
        styles = ["bold" if level == self.chosen else "" for level in levels]
        page.table([">", ">cutoff", ">recall", ">false accepts", ">per hour"], rows, styles)
        positives = counted(self.positives, "positive")
        page.say(f"{positives}, {self.negative_hours:.3g} hours of negatives")
        if self.errors:
            files = counted(len(self.errors), "file")
            page.say(f"{files} could not be run; a positive counts as missed", "red")


class Heard(NamedTuple):
    seconds: float
    detections: Array  # at each cutoff


class Listener(FileJob[Heard]):
    """Counts each file's detections. `positives` has absolute paths."""

    def __init__(self, setup: Setup, output: MainOutput) -> None:
        super().__init__(setup)
        self._output = output
        self.positives: Collection[str] = ()
        if self._output.tensor.size != 1:
            found = self._output.tensor
            raise ValueError(f"{setup.path}: a wake-word model has one score, but this has {found}")
        if setup.feed is None:
            raise ValueError(f"{setup.path}: {frontend_question(setup.graph)}")
        self._feed, manifest = setup.feed, setup.manifest
        self.window = manifest.window if manifest else USUAL_WINDOW
        self.cutoff = manifest.cutoff if manifest else USUAL_CUTOFF
        takes_samples = self._feed.row_step == 1
        self._frames = self._feed.hop
        if takes_samples:
            self._frames = max(round(self._feed.period / _FRAME_SECONDS), 1)

    def stream(self, file: InputFile) -> InputStream:
        stream = super().stream(file)
        if os.path.abspath(file.location) in self.positives:
            stream.silence = round(_SILENCE_SECONDS * self._feed.sample_rate)
        return stream

    def judge(self, file: InputFile, stream: InputStream, steps: Steps) -> Heard:
        scores, feed = Scores(self._output), self._feed
        levels = np.concatenate([self._output.levels(scores.add(outputs)) for _, outputs in steps])
        seconds = stream.samples / feed.sample_rate or scores.steps * feed.period
        return Heard(seconds, detections_by_cutoff(levels, self.window, self._frames))


def detections_by_cutoff(levels: Array, window: int, frames_per_step: int) -> Array:
    """Returns a detector for each cutoff, which is spared the stretches where it only waits."""
    counts = np.zeros(LEVELS, np.int64)
    memory = REFRACTORY_FRAMES // frames_per_step + 2 * window + 2  # steps, after which all is calm
    totals = np.cumsum(np.pad(levels, (window, 0)), dtype=np.int64)
    highest = int((totals[window:] - totals[:-window]).max())
    for cutoff in range(min(-(-highest // window), LEVELS)):
        # What can be left out at one cutoff can also be at all higher ones.
        loud = np.cumsum(np.pad(levels >= cutoff, (memory + 1, window)))
        levels = levels[loud[memory + 1 + window :] > loud[: len(levels)]]
        detector = Detector((cutoff + 0.5) / (LEVELS - 1), window, frames_per_step)
        detector.add(levels.tolist())
        counts[cutoff] = len(detector.detections)
    return counts


def tally(result: WakeWordEvaluation, outcomes: Iterable[Outcome[Heard]]) -> None:
    """Adds each file's detections to a result that starts empty. The positives come first."""
    detected, false_accepts = np.zeros((2, LEVELS), np.int64)
    for position, outcome in enumerate(outcomes):
        if outcome.value is not None and position < result.positives:
            detected += outcome.value.detections > 0
        elif outcome.value is not None:
            false_accepts += outcome.value.detections
            result.negative_hours += outcome.value.seconds / 3600
    result.detected, result.false_accepts = detected.tolist(), false_accepts.tolist()
