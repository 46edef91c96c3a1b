"""What `run` reports of each file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._data.arrays.reader import Block
from ..._data.audio.feed import Feed
from ..._data.folders import InputFile
from ..._data.outputs import Scratch, Spool
from ..._data.setup import Setup
from ..._data.sources import InputStream
from ..._engine.graph import Array
from ..answers.classes import Classes
from ..answers.grid import CellGrid
from ..answers.scores import MainOutput, Scores
from ..answers.wake_word import USUAL_WINDOW, Detection, Detector
from ..plots.charts import Chart
from ..runner import FileJob, Steps
from ..state import StateRule
from ..trace import Answers


@dataclass
class FileRecord:
    """Holds all that one file gave, until it has been saved and summed up."""

    file: InputFile
    scores: Scores
    feed: Feed | None = None  # if the steps have times
    seconds: float | None = None
    detections: list[Detection] = field(default_factory=list)
    sustained: float | None = None  # without a manifest, a wake word's highest sliding mean
    outputs: dict[str, Spool] = field(default_factory=dict)
    chart: Chart | None = None
    answers: Answers | None = None
    votes: Counter[int] = field(default_factory=Counter)  # for each class, of a file's samples
    cells: Array | None = None  # of a grid, the last step's class in each, or -1 for background

    def time_of(self, step: int) -> float | None:
        return self.feed.time_of(step) if self.feed else None


class Batch(FileJob[FileRecord]):
    """Runs each file, and keeps what was asked for."""

    def __init__(
        self,
        setup: Setup,
        state: StateRule,
        output: MainOutput,
        labels: Sequence[str] | None,
        keeps_outputs: bool,
        keeps_chart: bool,
        keeps_answers: bool,
    ) -> None:
        super().__init__(setup, state)
        self.labels, self.keeps_outputs = labels, keeps_outputs
        self.keeps_chart, self.keeps_answers = keeps_chart, keeps_answers
        self.needs_streams = keeps_chart or keeps_answers
        self.output, self.grid = output, CellGrid.of(output, labels)
        self.is_probability = output.is_classifier and output.head.is_probability
        is_streamed = setup.feed and setup.feed.name.startswith("microwakeword")
        has_one_score = self.is_probability and self.output.tensor.size == 1
        self.is_wake_word = bool(is_streamed) and has_one_score

    def judge(self, file: InputFile, stream: InputStream, steps: Steps) -> FileRecord:
        setup, manifest, model = self.setup, self.setup.manifest, self.setup.model
        result, detector, chart = FileRecord(file, Scores(self.output)), None, None
        if manifest and setup.feed:
            detector = Detector(manifest.cutoff, manifest.window, setup.feed.hop)
            result.detections = detector.detections
        elif self.is_wake_word:
            detector = Detector(1, USUAL_WINDOW, 1)  # never fires, so its window is never cleared
        if self.keeps_outputs:
            ports, scratch = enumerate(model.outputs), Scratch()
            result.outputs = {f"output_{k}": Spool(p.shape, p.dtype, scratch) for k, p in ports}
        if self.keeps_chart:
            chart = Chart(result.file.name, setup.feed, self.labels, self.is_probability)
            result.chart, stream.watch = chart, chart.watch
            stream.watch_image, stream.watch_log = chart.watch_image, chart.watch_log
        if self.keeps_answers:
            result.answers = Answers(model)

        for block, outputs in steps:
            first_step, values = result.scores.steps, result.scores.add(outputs)
            for spool, output in zip(result.outputs.values(), outputs, strict=False):
                spool.append(output)
            if self.output.is_classifier and not stream.is_timed:
                result.votes.update(self._classes_in(outputs, first_step))
            if self.grid:
                result.cells = self.grid.classes(outputs[self.output.position][-1:])[0]
            if detector:
                detector.add(self.output.levels(values).tolist())
            if chart:
                chart.scores.add(values)
                chart.answer = values[-1].copy()
                if not stream.is_timed:
                    chart.features.add(block[0])
            if result.answers:
                result.answers.add(block, self.state.resets(stream))

        result.feed = setup.feed if stream.is_timed else None
        if detector and not manifest:
            result.sustained = detector.highest * 255 / 256  # on the scale of the peaks
        if result.feed and stream.samples:
            result.seconds = stream.samples / result.feed.sample_rate
        if chart:
            chart.feed, chart.cutoff = result.feed, manifest.cutoff if manifest else None
            chart.cells = result.cells
            chart.detections = [detection.step for detection in result.detections]
        return result

    def _classes_in(self, outputs: Block, first_step: int) -> list[int]:
        classes, values = Classes(self.output), self.output.values(outputs)
        values = values[self.output.counts(outputs, first_step)]
        return list(classes.best(classes.scores(values)).tolist()) if len(values) else []
