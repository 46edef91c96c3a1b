"""Takes files through a model, each from fresh state, on threads or on a Dask cluster."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from .._data.arrays.reader import Block, rebatched, rows_per_block
from .._data.errors import FILE_ERRORS, reason
from .._data.extras import require
from .._data.folders import InputFile
from .._data.notes import Note, listening
from .._data.setup import Setup
from .._data.sources import FileProgress, InputStream
from .._data.spelling import named, spelling, spells_flags
from .._engine.runtime.arguments import as_array, as_tuple
from .._engine.runtime.program import Program
from .._engine.runtime.sharing import thread_count
from .._engine.runtime.stateful import execute, program_of
from .._model import slider_of
from .._native import Instance
from .progress import Advance, progress
from .result import Failure, ResultOnFiles
from .state import StateRule

Value = TypeVar("Value")
Steps = Iterable[tuple[Block, Block]]  # inputs, and the outputs for them

_TASK_FILES, _TASK_BYTES = 64, 1 << 20
_HELD_BYTES = 4 << 20  # of inputs and outputs that wait for the rest of a task
_CONNECT_SECONDS, _WORKER_SECONDS = 10, 120
_TASKS_ON_CLUSTER = 1024


@dataclass(slots=True)
class Outcome(Generic[Value]):
    """A file has a value or an error."""

    file: InputFile
    value: Value | None = None
    error: str | None = None
    notes: list[Note] = field(default_factory=list)


class _Abandoned(Exception):
    """Nobody waits for the result any more."""


class FileJob(Generic[Value]):
    """What is done with each file. A subclass says what to make of its steps."""

    needs_streams = False  # whether `judge` must see a stream before it is read

    def __init__(self, setup: Setup, state: StateRule | None = None) -> None:
        self.state = state or StateRule(setup.network)
        self.setup, self._spells_flags = setup, spells_flags()
        self._is_stopped, self._local = False, threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_local": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _local=threading.local())

    def stream(self, file: InputFile) -> InputStream:
        return self.setup.stream(file)

    def judge(self, file: InputFile, stream: InputStream, steps: Steps) -> Value:
        raise NotImplementedError

    def outcomes(
        self,
        files: Sequence[InputFile],
        result: ResultOnFiles,
        threads: int | None,
        scheduler: str | None = None,
    ) -> Generator[Outcome[Value], None, None]:
        """Yields in the order of the files, and adds their notes and errors to `result`."""
        count = thread_count(threads)
        most = 1 if self.needs_streams else min(len(files) // (4 * count) + 1, _TASK_FILES)
        tasks = list(_tasks(files, most))
        with (
            progress("running", sum(nbytes for _, nbytes in tasks)) as advance,
            self._on_cluster(scheduler)
            if scheduler
            else self._on_threads(count, advance) as submit,
        ):
            # Only a few tasks are under way at any time.
            waiting = ((task, nbytes, submit(task)) for task, nbytes in tasks)
            pending = deque(
                itertools.islice(waiting, _TASKS_ON_CLUSTER if scheduler else 3 * count)
            )
            while pending:
                task, nbytes, finish = pending.popleft()
                done = finish()
                pending.extend(itertools.islice(waiting, 1))
                if scheduler or len(task) > 1:
                    advance(nbytes)
                for file, outcome in zip(task, done, strict=True):
                    outcome.file = file
                    result._notebook.add(file.location, outcome.notes)
                    if outcome.error is not None:
                        result.errors.append(Failure(file.location, outcome.error))
                    yield outcome

    @contextlib.contextmanager
    def _on_threads(self, count: int, advance: Advance) -> Iterator[Callable[..., Any]]:
        pool, self._is_stopped = ThreadPoolExecutor(count), False
        try:
            yield lambda task: pool.submit(self._do, task, advance).result
        finally:
            self._is_stopped = True
            pool.shutdown(cancel_futures=True)

    @contextlib.contextmanager
    def _on_cluster(self, address: str) -> Iterator[Callable[..., Any]]:
        # Each worker is sent the job once. A task holds only paths.
        distributed = require("distributed", "dask", named("scheduler"))
        with distributed.Client(address, timeout=_CONNECT_SECONDS) as client:
            client.wait_for_workers(1, _WORKER_SECONDS)
            # Unlike data that is scattered, the result of a task can be made again, so the job
            # outlives the workers that held it.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                job = client.submit(pickle.loads, pickle.dumps(self), pure=False)

            def submit(task: Sequence[InputFile]) -> Callable[[], Any]:
                files = [file._replace(location=os.path.abspath(file.location)) for file in task]
                return functools.partial(
                    result_of, client.submit(FileJob._do, job, files, pure=False)
                )

            def result_of(future: Any) -> Any:
                while not future.done():
                    try:
                        distributed.wait(future, _CONNECT_SECONDS)
                    except TimeoutError:
                        client.wait_for_workers(1, _WORKER_SECONDS)
                return future.result()

            yield submit

    def _do(
        self, files: Sequence[InputFile], advance: Advance | None = None
    ) -> list[Outcome[Value]]:
        with spelling(self._spells_flags):
            outcomes: list[Outcome[Value]] = [Outcome(file) for file in files]
            streams = [self.stream(file) for file in files]
            done = (
                self._together(outcomes, streams) if files[1:] and not self.state.may_reset else 0
            )
            for outcome, stream in zip(outcomes[done:], streams[done:], strict=True):
                outcome.error, outcome.notes = None, []
                if advance and len(files) == 1:
                    stream.report = FileProgress(advance)
                self._settle(outcome, stream, self._steps(stream))
                stream.report(outcome.file.nbytes)
            return outcomes

    def _settle(self, outcome: Outcome[Value], stream: InputStream, steps: Steps) -> None:
        try:
            with listening(outcome.notes.append):
                outcome.value = self.judge(outcome.file, stream, steps)
                if stream.steps > 1:
                    self.state.explain(stream)
        except FILE_ERRORS as error:
            outcome.error = reason(error)

    def _steps(self, stream: InputStream) -> Steps:
        """Runs one stream as it is read."""
        program = program_of(self.setup.model)
        instance = self.fresh(program)
        slider = slider_of(self.setup.model)
        for block in rebatched(stream, rows_per_block(program.outputs)):
            if self.state.resets(stream):
                yield block, self.run_apart(program, instance, block)
            elif len(block) == 1 and not block[0].flags.c_contiguous:
                outputs = slider.run(block[0], lambda some: self.run(program, instance, (some,)))
                yield block, as_tuple(outputs)
            else:
                yield block, self.run(program, instance, block)

    def fresh(self, program: Program) -> Instance:
        """Returns this thread's own instance, after a reset."""
        instances: dict[Program, Instance] = vars(self._local).setdefault("instances", {})
        if program not in instances:
            instances[program] = program.instantiate()
        instances[program].reset()
        return instances[program]

    def run(self, program: Program, instance: Instance, block: Block) -> Block:
        self._check()
        return as_tuple(execute(program, instance, block, None, True))

    def run_apart(self, program: Program, instance: Instance, block: Block) -> Block:
        """Runs each step from fresh state."""
        results = []
        for step in rebatched([block], 1):
            instance.reset()
            results.append(self.run(program, instance, step))
        return tuple(map(np.concatenate, zip(*results, strict=True)))

    def _check(self) -> None:
        if self._is_stopped:
            raise _Abandoned

    def _together(self, outcomes: list[Outcome[Value]], streams: list[InputStream]) -> int:
        """Runs the short files at the start in one call that needs no GIL, and counts them."""
        clips = self._read_short(outcomes, streams)
        good = {position: clip for position, clip in enumerate(clips) if clip}
        try:
            instance = self.fresh(program_of(self.setup.model))
            results = instance.run_clips(list(good.values()), self._check)
        except ValueError:  # one by one, they will show which it was
            return 0
        if results is NotImplemented:
            return 0
        for (k, clip), result in zip(good.items(), results, strict=True):
            self._settle(outcomes[k], streams[k], [(clip, as_tuple(result))])
        return len(clips)

    def _read_short(
        self, outcomes: list[Outcome[Value]], streams: list[InputStream]
    ) -> list[Block]:
        """Reads up to the first file that is too long to hold. A bad file's block is empty."""
        graph, room = self.setup.graph, _HELD_BYTES
        step_bytes = sum(port.nbytes for port in (*graph.inputs, *graph.outputs))
        clips: list[Block] = []
        for outcome, stream in zip(outcomes, streams, strict=True):
            try:
                with listening(outcome.notes.append):
                    block, *more = itertools.islice(stream, 2)
            except FILE_ERRORS as error:
                outcome.error = reason(error)
                clips.append(())
                continue
            if more or (room := room - len(block[0]) * step_bytes) < 0:
                break
            clips.append(tuple(map(as_array, block)))
        return clips


def _tasks(files: Sequence[InputFile], most: int) -> Iterator[tuple[Sequence[InputFile], int]]:
    """Runs of small files, and each large one alone, with their bytes."""
    start, total = 0, 0
    for end, nbytes in enumerate([file.nbytes for file in files]):
        if end > start and (end - start == most or total + nbytes > _TASK_BYTES):
            yield files[start:end], total
            start, total = end, 0
        total += nbytes
    if files:
        yield files[start:], total
