"""Writes the files that `run` was asked for."""

from __future__ import annotations

import contextlib
import io
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from ..._data.folders import InputFile
from ..._data.outputs import Spool, add_to_npz, replacing, save_arrays
from ..._data.spelling import named
from ..._data.text import printable
from ..._engine.graph import Graph
from ..._engine.graph.signatures import signature_keys
from ..answers.heads import Head
from ..c_header import save_header
from ..plots.charts import MOST_CHARTS, Chart, save_plot
from ..plots.figures import require_matplotlib
from .batch import FileRecord
from .sheet import Sheet


class Saver(contextlib.ExitStack):
    """Saves each file's record as it comes. A path without a suffix is a folder."""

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
        self._outputs = _paths("output", output, files, (".npy", ".npz", ".csv"), suffix)
        self._plots = _paths("plot", plot, files, (".png",), ".png")
        self._tensors = _paths("tensors", tensors, files, (".npz", ".h"), ".npz")
        is_shared = output and not _is_folder(output) and (files[1:] or _is_sheet(output))
        self._shared_output = output if is_shared else None
        self._shared_plot = plot if plot and not _is_folder(plot) else None
        self._graph, self._head, self._labels = graph, head, labels
        self._add_shared: Callable[[FileRecord], None] | None = None
        self._charts: list[Chart] = []
        every = self._outputs, self._plots, self._tensors
        self.targets = [path for paths in every for path in dict.fromkeys(paths.values())]

        if output and output.suffix.lower() == ".npy" and (files[1:] or output_count > 1):
            many = f"{len(files)} inputs" if files[1:] else f"{output_count} outputs"
            raise ValueError(
                f"{named('output')}: .npy holds one array, but there are {many}; use .npz"
            )
        if tensors and not _is_folder(tensors) and files[1:]:
            raise ValueError(
                f"{named('tensors')}: a file is for one input, not {len(files)}; name a folder"
            )
        if self._shared_plot and len(files) > MOST_CHARTS:
            raise ValueError(
                f"{named('plot')}: a picture holds {MOST_CHARTS} inputs, not {len(files)}; "
                "name a folder"
            )
        if plot:
            require_matplotlib()

    def add(self, result: FileRecord) -> None:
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

    def _open_shared(self, path: Path) -> Callable[[FileRecord], None]:
        target = self.enter_context(replacing(path))
        if _is_sheet(path):  # Excel knows UTF-8 only by its mark
            text = self.enter_context(io.TextIOWrapper(target, "utf_8_sig", newline=""))
            return Sheet(text, self._graph, self._head, self._labels).add
        archive = self.enter_context(zipfile.ZipFile(target, "w"))
        return lambda result: add_to_npz(
            archive, self._named(result.outputs), f"{printable(result.file.name)}/"
        )

    def _named(self, arrays: dict[str, Spool]) -> dict[str, Spool]:
        """Adds each array under its name in the signature too."""
        aliases = {
            printable(name): arrays[key] for key, name in self._names.items() if key in arrays
        }
        return arrays | {name: spool for name, spool in aliases.items() if name not in arrays}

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
        raise ValueError(f"{named(option)}: expected {', '.join(known)} or a folder, found {path}")
    return dict.fromkeys(files, path)
