"""tinykernels run"""

from __future__ import annotations

import contextlib
import io
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from .._data.folders import InputFile, check_beside_inputs
from .._data.labels.names import labels_for
from .._data.notes import Notebook, listening, tell
from .._data.outputs import Spool, add_to_npz, check_targets, replacing, save_arrays
from .._data.setup import Setup
from .._data.text import printable
from .._engine.graph import Graph
from .._engine.graph.signatures import signature_keys
from .._engine.runtime.stateful import program_of
from .._tools.answers.heads import Head, Task
from .._tools.answers.scores import MainOutput
from .._tools.c_header import save_header
from .._tools.nonsense import caution_about_nonsense
from .._tools.plots.charts import MOST_CHARTS, Chart, save_plot
from .._tools.plots.figures import require_matplotlib
from .._tools.run.batch import Batch, Result
from .._tools.run.sheet import Sheet
from . import options, results
from .console import complain, print_json, progress, show_notes
from .options import PATH


@click.command()
@options.model_argument
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@options.json_option
@click.option("-o", "--output", type=PATH, help="Save the outputs: .npy, .npz, .csv, or a folder.")
@click.option("--plot", type=PATH, help="Draw features and scores over time: .png, or a folder.")
@click.option("--tensors", type=PATH, help="Save every tensor of every step: .npz, or .h for C.")
@options.labels_option
@options.answer_options
@options.threads_option
@options.input_options
@options.signature_option
@options.legacy_option
@options.target_options
def run(
    model_path: Path,
    inputs: Sequence[Path],
    as_json: bool,
    output: Path | None,
    plot: Path | None,
    tensors: Path | None,
    labels: str | None,
    head: str | None,
    task: Task | None,
    threads: int | None,
    **loading: Any,
) -> int:
    """Run a model on files, each from fresh state.

    MODEL is a .tflite file, or a microWakeWord manifest (.json), for which detections are
    reported. An INPUT is audio, an image, a table, an .npy, .npz or raw file, or a folder.

    Exits with 1 if some file could not be run.
    """
    notebook = Notebook()
    with listening(notebook.general.append):
        setup = Setup.load(model_path, **loading)
        sources = [model_path, setup.path, *([Path(labels)] if labels else [])]
        files = setup.find(inputs, sources)
        caution_about_nonsense(setup)
        answer = MainOutput(program_of(setup.model).network, head, task)
        if not answer.is_settled:
            tell(f"this shows the first output: {answer.question()}")
        answer.take_labels(names := labels_for(setup, labels, answer.head.width))
    saver = _Saver(files, setup.graph, answer.head, names, output, plot, tensors)
    if saver.targets:
        check_targets(saver.targets, [*sources, *(file.path for file in files)])
        check_beside_inputs([path for path in (output, plot, tensors) if path], inputs)
    options.say_signature(setup.model, as_json)
    feed = options.say_feed(setup, files, as_json)

    batch = Batch(setup, answer, names, as_json or bool(output), bool(plot), bool(tensors))
    table, entries, failures = results.ResultTable(batch), [], 0
    with (
        progress("running", sum(file.nbytes for file in files)) as advance,
        saver,
        contextlib.closing(batch.outcomes(files, threads, advance=advance)) as outcomes,
    ):
        for outcome in outcomes:
            notebook.add(outcome.file.location, outcome.notes)
            if as_json:
                entries.append(results.as_json(batch, outcome))
            if outcome.value is None:
                complain(f"{outcome.file.location}: {outcome.error}")
                failures += 1
                continue
            saver.add(outcome.value)
            if not as_json:
                table.add(outcome.value)
        saver.finish()

    show_notes(notebook.summary(), as_json)
    if as_json:
        ports = [options.describe_tensor(tensor) for tensor in setup.graph.outputs]
        start = {"model": str(setup.path), "frontend": options.describe_feed(feed), "labels": names}
        print_json(start | {"outputs": ports, "head": answer.position, "files": entries})
    else:
        table.show()
    return 1 if failures else 0


class _Saver(contextlib.ExitStack):
    """Writes the files that were asked for. A path without a suffix is a folder."""

    def __init__(
        self,
        files: Sequence[InputFile],
        graph: Graph,
        head: Head,
        labels: Sequence[str] | None,
        output: Path | None,
        plot: Path | None,
        tensors: Path | None,
    ) -> None:
        super().__init__()
        output_count, self._names = len(graph.outputs), signature_keys(graph)
        suffix = ".npy" if output_count == 1 else ".npz"
        self._outputs = _paths("--output", output, files, (".npy", ".npz", ".csv"), suffix)
        self._plots = _paths("--plot", plot, files, (".png",), ".png")
        self._tensors = _paths("--tensors", tensors, files, (".npz", ".h"), ".npz")
        is_shared = output and not _is_folder(output) and (files[1:] or _is_sheet(output))
        self._shared_output = output if is_shared else None
        self._shared_plot = plot if plot and not _is_folder(plot) else None
        self._graph, self._head, self._labels = graph, head, labels
        self._add_shared: Callable[[Result], None] | None = None
        self._charts: list[Chart] = []
        every = self._outputs, self._plots, self._tensors
        self.targets = [path for paths in every for path in dict.fromkeys(paths.values())]

        if output and output.suffix.lower() == ".npy" and (files[1:] or output_count > 1):
            many = f"{len(files)} inputs" if files[1:] else f"{output_count} outputs"
            raise ValueError(f"--output: .npy holds one array, but there are {many}; use .npz")
        if tensors and not _is_folder(tensors) and files[1:]:
            raise ValueError(f"--tensors: a file is for one input, not {len(files)}; name a folder")
        if self._shared_plot and len(files) > MOST_CHARTS:
            raise ValueError(
                f"--plot: a picture holds {MOST_CHARTS} inputs, not {len(files)}; name a folder"
            )
        if plot:
            require_matplotlib()

    def add(self, result: Result) -> None:
        file = result.file
        if self._shared_output:
            self._add_shared = self._add_shared or self._open_shared(self._shared_output)
            self._add_shared(result)
        elif self._outputs:
            save_arrays(self._outputs[file], self._named(result.outputs))
        if result.chart and self._shared_plot:
            self._charts.append(result.chart)
        elif result.chart:
            save_plot(self._plots[file], [result.chart])
        if result.answers and self._tensors[file].suffix.lower() == ".h":
            save_header(self._tensors[file], result.answers.arrays, result.answers.notes)
        elif result.answers:
            save_arrays(self._tensors[file], self._named(result.answers.arrays))

    def _open_shared(self, path: Path) -> Callable[[Result], None]:
        target = self.enter_context(replacing(path))
        if _is_sheet(path):  # Excel knows UTF-8 only by its mark
            text = self.enter_context(io.TextIOWrapper(target, "utf_8_sig", newline=""))
            return Sheet(text, self._graph, self._head, self._labels).add
        archive = self.enter_context(zipfile.ZipFile(target, "w"))
        return lambda result: add_to_npz(
            archive, self._named(result.outputs), f"{printable(result.file.name)}/"
        )

    def _named(self, arrays: dict[str, Spool]) -> dict[str, Spool]:
        """Under the signature's names too."""
        named = {printable(name): arrays[key] for key, name in self._names.items() if key in arrays}
        return arrays | {name: spool for name, spool in named.items() if name not in arrays}

    def finish(self) -> None:
        if self._shared_plot and self._charts:
            save_plot(self._shared_plot, self._charts)


def _is_sheet(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _is_folder(path: Path) -> bool:
    return not path.suffix or path.is_dir()


def _paths(
    option: str, path: Path | None, files: Sequence[InputFile], known: Sequence[str], suffix: str
) -> dict[InputFile, Path]:
    if path is None:
        return {}
    if _is_folder(path):
        return {file: path / f"{file.name}{suffix}" for file in files}
    if path.suffix.lower() not in known:
        raise ValueError(f"{option}: expected {', '.join(known)} or a folder, found {path}")
    return dict.fromkeys(files, path)
