"""Sets each of a model's answers beside its truth. A task says what an answer is, and its worth."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from ..._data.arrays.reader import Block
from ..._data.folders import InputFile
from ..._data.notes import tell
from ..._data.setup import Setup
from ..._data.sources import InputStream
from ..._data.truth.dataset import Dataset
from ..._engine.graph import Array
from ..answers.scores import MainOutput
from ..result import Failure, ResultOnFiles
from ..runner import FileJob, Outcome, Steps
from ..state import StateRule
from .scored import Scored

Pool = Literal["none", "peak", "mean"]
Marks = TypeVar("Marks")


class Pairs(NamedTuple):
    """Holds answers with their truths, and their steps unless a file gives only one."""

    true: Array
    predicted: Array
    steps: Array | None


class Exam(NamedTuple):
    """All that a task is told."""

    setup: Setup
    output: MainOutput
    data: Dataset
    labels: list[str] | None = None
    pool: Pool | None = None
    reset: bool | None = None
    anomaly: tuple[str, ...] = ()
    threshold: float | None = None
    open_stream: Callable[[InputFile], InputStream] | None = None  # in place of the setup's own


class Marker(FileJob[list[Marks]], Generic[Marks]):
    """`targets` is [entries, answers, ...], since an entry of the truth may be for several."""

    recording_pool: Pool = "mean"

    def __init__(self, exam: Exam, targets: Array, answers_per_step: int, leaves_out: bool) -> None:
        super().__init__(exam.setup, StateRule(exam.setup.network, exam.reset, are_apart=True))
        self.output, self.targets, self.pool = exam.output, targets, exam.pool
        self._open_stream = exam.open_stream or exam.setup.stream
        self._answers_per_step, data = answers_per_step, exam.data
        self._spans = data.spans if leaves_out else None
        self._is_per_file = data.counts is None
        ends = [0, *itertools.accumulate(data.counts or [1] * len(data.files))]
        self._entries = dict(
            zip((file.name for file in data.files), map(slice, ends, ends[1:]), strict=True)
        )

    def answers(self, stream: InputStream, steps: Steps) -> Iterator[tuple[Block, Array]]:
        """Yields each block's outputs, and the answers [steps * answers_per_step, ...] in them."""
        raise NotImplementedError

    def mark(self, pairs: Pairs) -> Marks:
        raise NotImplementedError

    def result(self, outcomes: Iterable[Outcome[list[Marks]]], **common: Any) -> Scored:
        raise NotImplementedError

    def stream(self, file: InputFile) -> InputStream:
        return self._open_stream(file)

    def score(
        self, data: Dataset, log: ResultOnFiles, threads: int | None, scheduler: str | None = None
    ) -> Scored:
        """Runs the files. The result shares the notes and errors of `log`."""
        log.errors += map(Failure._make, data.unread)
        left_out = 0 if self._spans is None else int(self._spans.sum())
        with contextlib.closing(self.outcomes(data.files, log, threads, scheduler)) as outcomes:
            shared = {"model": log.model, "errors": log.errors, "_notebook": log._notebook}
            result = self.result(outcomes, left_out=left_out, **shared)
        if not self._is_per_file:
            require_answers(log.errors, len(data.files) + len(data.unread))
        return result

    def truth_of(self, file: InputFile) -> tuple[Array, Array]:
        """Returns a truth for each answer, or one for the file, and whether each of them counts."""
        entries = self._entries[file.name]
        targets = self.targets[entries]
        is_kept = np.ones(len(targets), bool) if self._spans is None else ~self._spans[entries]
        return targets.reshape(-1, *targets.shape[2:]), is_kept.repeat(targets.shape[1])

    def judge(self, file: InputFile, stream: InputStream, steps: Steps) -> list[Marks]:
        blocks = iter(steps)
        first = list(itertools.islice(blocks, 1))  # now the stream knows what the file holds
        steps = itertools.chain(first, blocks)
        if not self._is_per_file:
            return self._mark_samples(*self.truth_of(file), stream, steps)
        true = self.targets[self._entries[file.name].start]
        is_recording = stream.is_timed or file.window is not None
        if (pool := self.pool or (self.recording_pool if is_recording else "none")) != "none":
            return [self.mark_pooled(true, stream, steps, pool)]
        return self._mark_steps(true, stream, steps)

    def _mark_samples(
        self, true: Array, is_kept: Array, stream: InputStream, steps: Steps
    ) -> list[Marks]:
        marks = []
        for answers, places in self._counted(stream, steps):
            if places.size and places[-1] < len(true) and (kept := is_kept[places]).any():
                numbers = places[kept] // self._answers_per_step
                marks.append(self.mark(Pairs(true[places[kept]], answers[kept], numbers)))
        if (count := stream.steps * self._answers_per_step) != len(true):
            raise ValueError(f"it gives {count:,} answers, but the truth has {len(true):,}")
        if not marks and is_kept.any():
            raise ValueError(f"the model gives no answer in its {stream.steps} steps")
        return marks

    def _mark_steps(self, true: Array, stream: InputStream, steps: Steps) -> list[Marks]:
        """Marks each of a file's answers against its one truth."""
        marks = []
        for answers, places in self._counted(stream, steps):
            if len(answers):
                numbers = None if stream.steps == 1 else places // self._answers_per_step
                marks.append(self.mark(Pairs(true.repeat(len(answers), 0), answers, numbers)))
        if not marks:
            raise ValueError(f"the model gives no answer in its {stream.steps} steps")
        if stream.steps > 1:
            tell("each of its steps is an answer, as on the device (the pool is none)")
        return marks

    def mark_pooled(self, true: Array, stream: InputStream, steps: Steps, pool: Pool) -> Marks:
        combine = np.add if pool == "mean" else np.maximum
        pooled, count = np.array(0 if pool == "mean" else -np.inf), 0
        for answers, _ in self._counted(stream, steps):
            if len(answers):
                with np.errstate(invalid="ignore"):
                    pooled, count = combine(pooled, combine.reduce(answers)), count + len(answers)
        if not count:
            raise ValueError("the model gives no answer in any of its steps")
        if count > 1:
            tell(f"its answer is the {pool} of its steps (the pool is {pool})")
        return self.mark(Pairs(true, pooled[None] / (count if pool == "mean" else 1), None))

    def _counted(self, stream: InputStream, steps: Steps) -> Iterator[tuple[Array, Array]]:
        """Yields the answers that count, and their places among all."""
        done, per_step = 0, self._answers_per_step
        for outputs, answers in self.answers(stream, steps):
            places = np.arange(done, done + len(answers))
            if not self.output.always_counts:
                counts = self.output.counts(outputs, done // per_step).repeat(per_step)
                answers, places = answers[counts], places[counts]
            done += len(outputs[0]) * per_step
            yield answers, places


class Gathered(NamedTuple):
    """Holds all the answers of a data set, for figures that need them at once."""

    true: Array
    predicted: Array
    paths: list[str]  # of each run of answers
    ends: Array  # of those runs
    steps: Array  # -1 for a file's only answer

    @classmethod
    def of(cls, outcomes: Iterable[Outcome[list[Pairs]]], errors: list[Failure]) -> Gathered:
        runs = [(each.file.location, pairs) for each in outcomes for pairs in each.value or ()]
        if not runs:
            require_answers(errors, len(errors))
        true, predicted, steps = zip(*(pairs for _, pairs in runs), strict=True)
        numbers = [
            np.full(len(t), -1) if k is None else k for t, k in zip(true, steps, strict=True)
        ]
        paths, ends = [path for path, _ in runs], np.cumsum(list(map(len, true)))
        return cls(
            np.concatenate(true), np.concatenate(predicted), paths, ends, np.concatenate(numbers)
        )

    def place(self, answer: int) -> tuple[str, int | None]:
        step = self.steps.item(answer)
        return self.paths[self.ends.searchsorted(answer, "right")], None if step < 0 else step


def require_answers(errors: list[Failure], files: int) -> None:
    """Stops where nothing could be run, since figures would say nothing about the model."""
    if len(errors) == files:
        raise ValueError(": ".join(errors[0]) if errors else "there is no answer to score")


def finite(pairs: Pairs) -> Pairs:
    if not np.isfinite(pairs.predicted).all():
        raise ValueError("the model's answer is NaN or infinite")
    return pairs
