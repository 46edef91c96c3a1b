"""tinykernels.evaluate and evaluate_wake_word, and what `tinykernels eval` shares with them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._data.audio.frontends import frontend_question
from ..._data.folders import InputFile
from ..._data.kinds import kind_by_name
from ..._data.labels.dataset import from_folders, from_table
from ..._data.labels.names import labels_for
from ..._data.notes import Note, listening, tell
from ..._data.outputs import check_targets
from ..._data.setup import ModelSource, Setup
from ..._engine.limits import MAX_CLASSES
from ..._engine.runtime.stateful import program_of
from ..answers.heads import Task
from ..answers.scores import MainOutput
from ..nonsense import caution_about_nonsense
from ..runner import Advance, Job, Outcome, Value
from . import accuracy, cutoffs
from .accuracy import Classes, Classifier, Evaluation, Pool
from .cutoffs import Listener, WakeWordEvaluation

PathLike = str | os.PathLike[str]


def _no_progress(total: int) -> AbstractContextManager[Advance]:
    return contextlib.nullcontext(lambda count: None)


@dataclass
class Session:
    """Where the work is done, and who watches."""

    threads: int | None = None
    scheduler: str | None = None
    targets: Sequence[Path] = ()  # files to be written, which must be no inputs
    progress: Callable[[int], AbstractContextManager[Advance]] = _no_progress

    @contextlib.contextmanager
    def outcomes(
        self, job: Job[Value], files: Sequence[InputFile]
    ) -> Iterator[Iterator[Outcome[Value]]]:
        if existing := [target for target in self.targets if target.exists()]:
            check_targets(existing, (file.path for file in files))
        job.setup.check(files)
        # Recordings that cannot be run would make a figure that says nothing about the model.
        kinds = (kind_by_name(os.path.splitext(file.name)[1]) for file in files)
        if job.setup.feed is None and all(kind == "audio" for kind in kinds):
            raise ValueError(f"{job.setup.path}: {frontend_question(job.setup.graph)}")
        caution_about_nonsense(job.setup)
        if len((model := job.setup.model).signatures) > 1:
            tell(f"signature: {model.signature} (of {', '.join(model.signatures)})")
        if feed := job.setup.feed_for(files):
            tell(f"front end: {feed}")
        with (
            self.progress(len(files)) as advance,
            contextlib.closing(job.outcomes(files, self.threads, self.scheduler)) as each,
        ):
            yield _counted(each, advance)


def _counted(outcomes: Iterator[Outcome[Value]], advance: Advance) -> Iterator[Outcome[Value]]:
    for outcome in outcomes:
        advance(1)
        yield outcome


def evaluate(
    model: ModelSource,
    data: PathLike,
    *,
    truth: PathLike | None = None,
    truth_column: str | int | None = None,
    labels: Sequence[str] | PathLike | None = None,
    head: str | int | None = None,
    task: Task | None = None,
    pool: Pool | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Evaluation:
    """A classifier's accuracy, as `tinykernels eval` measures it.

    `data` has a folder for each class, or files whose classes are in the table `truth`. `options`
    are the command's for models and inputs, such as `pixels="0:1"` or `resize=True`.
    """
    session = Session(threads, scheduler)
    return classify(session, model, data, truth, truth_column, labels, head, task, pool, options)


def evaluate_wake_word(
    model: ModelSource,
    positives: PathLike | Sequence[PathLike],
    negatives: PathLike | Sequence[PathLike],
    *,
    head: str | int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> WakeWordEvaluation:
    """Recall against false accepts per hour, as `tinykernels eval` measures them.

    Each of `positives` holds the wake word, and none of `negatives`: files, or folders of them.
    """
    session = Session(threads, scheduler)
    return listen(session, model, _paths(positives), _paths(negatives), head, options)


def _paths(given: PathLike | Sequence[PathLike]) -> Sequence[PathLike]:
    return [given] if isinstance(given, str | os.PathLike) else given


def classify(
    session: Session,
    model: ModelSource,
    data: PathLike,
    truth: PathLike | None,
    truth_column: str | int | None,
    labels: Sequence[str] | PathLike | None,
    head: str | int | None,
    task: Task | None,
    pool: Pool | None,
    options: dict[str, Any],
) -> Evaluation:
    notes: list[Note] = []
    with listening(notes.append):
        setup, folder = Setup.load(model, **options), Path(data)
        if setup.manifest:
            raise ValueError(f"{model!s}: for a wake word, pass --positives and --negatives")
        if truth is None and truth_column is not None:
            raise ValueError("--truth-column goes with --truth")
        classes = Classes(_settled_output(setup, head, task))
        output, count, ignored = classes.output, classes.count, [setup.path]
        if not (output.is_classifier or output.head.may_hold_classes):
            raise ValueError(_no_classifier(setup, output))
        if count > MAX_CLASSES:
            raise ValueError(
                f"{setup.path}: {output.tensor} is past the limit of {MAX_CLASSES:,} classes"
            )
        if not folder.is_dir():
            raise ValueError(
                f"{folder}: expected a folder, found {'a file' if folder.exists() else 'nothing'}"
            )
        ignored += [Path(labels)] if isinstance(labels, str | os.PathLike) else []
        names = labels_for(setup, labels, count)
        doubt = None if output.is_classifier or names else _no_classifier(setup, output)
        if truth is None:
            dataset = from_folders(folder, names, count, ignored, doubt)
        else:
            column = None if truth_column is None else str(truth_column)
            dataset = from_table(folder, Path(truth), column, names, count, ignored, doubt)
        output.take_labels(dataset.labels[-output.head.width :])
        if rule := classes.rule():
            tell(f"{setup.path.name}: {rule}")
        job = Classifier(setup, classes, dataset, pool)
        with session.outcomes(job, dataset.files) as outcomes:
            result = accuracy.summarize(setup.path, dataset, outcomes)
    result._notebook.general = notes
    return result


def _settled_output(setup: Setup, head: str | int | None, task: Task | None) -> MainOutput:
    output = MainOutput(program_of(setup.model).network, head, task)
    if not output.is_settled:
        raise ValueError(f"{setup.path}: {output.question()}")
    return output


def _no_classifier(setup: Setup, output: MainOutput) -> str:
    return (
        f"{setup.path.name}: {output.head.doubt()}, and only a classifier has an accuracy. "
        "If it is one, pass --task classes"
    )


def listen(
    session: Session,
    model: ModelSource,
    positives: Sequence[PathLike],
    negatives: Sequence[PathLike],
    head: str | int | None,
    options: dict[str, Any],
) -> WakeWordEvaluation:
    notes: list[Note] = []
    with listening(notes.append):
        setup = Setup.load(model, **options)
        job = Listener(setup, _settled_output(setup, head, None))
        wanted, others = (setup.find(paths) for paths in (positives, negatives))
        if not wanted or not others:
            raise ValueError("expected both positives and negatives")
        known = {os.path.abspath(file.location) for file in wanted}
        job.positives = known
        if both := next((f for f in others if os.path.abspath(f.location) in known), None):
            raise ValueError(f"{both.location}: it is among the positives and the negatives")
        if setup.manifest is None:
            tell(
                f"without a manifest, the window is {job.window} steps and the cutoff {job.cutoff}"
            )
        with session.outcomes(job, wanted + others) as outcomes:
            result = cutoffs.summarize(setup.path, job.cutoff, len(wanted), outcomes)
    result._notebook.general = notes
    return result
