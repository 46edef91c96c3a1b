"""A model, and how files become its inputs."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .._engine.graph import Array, Graph, Network
from .._engine.runtime.arguments import as_bounded
from .._model import Model, content_of, network_of, read_file_or_bytes
from .arrays.reader import doubt_about_order
from .audio.feed import Feed, make_feed
from .audio.frontends import infer_frontend
from .errors import about
from .folders import HeldArrays, InputFile, find_inputs
from .images.feed import ImageFeed
from .kinds import kind_by_name
from .manifest import Manifest, read_manifest
from .notes import caution, tell
from .options import ToolOptions, model_arguments
from .reading import Reading
from .sources import InputStream, kind_of_input
from .spelling import named

_HIGHEST_RATE = 1 << 24

PathLike = str | os.PathLike[str]
ModelSource = Model | PathLike | bytes
# A file, a folder, an array, a tuple or a dict with an array for each input, or a list of those.
InputSource = PathLike | Array | tuple[Array, ...] | dict[str, Array] | list[Any]


class ModelFile(NamedTuple):
    """Says where a model is. One that came as an object or as bytes goes by the name "model"."""

    source: ModelSource
    paths: list[Path]  # the files that it is read from
    manifest: Manifest | None = None

    @classmethod
    def of(cls, source: ModelSource) -> ModelFile:
        """Takes a manifest for the model that it names."""
        if not isinstance(source, str | os.PathLike):
            return cls(source, [])
        with about(path := Path(source)):
            if path.is_dir():
                raise ValueError("it is a folder, but the model's file must come first")
            if path.suffix.lower() != ".json":
                return cls(path, [path])
            manifest = read_manifest(path)
        return cls(manifest.model, [path, manifest.model], manifest)

    @property
    def path(self) -> Path:
        return self.paths[-1] if self.paths else Path("model")

    def read(self) -> bytes:
        source = self.source
        return content_of(source) if isinstance(source, Model) else read_file_or_bytes(source)

    def load(self, arguments: dict[str, Any]) -> Model:
        if not isinstance(self.source, Model):
            return Model(self.source, **arguments)
        return Model(**self.source._arguments() | arguments) if arguments else self.source


@dataclass
class Setup:
    path: Path
    sources: list[Path]  # the files that the model was read from
    model: Model
    manifest: Manifest | None
    feed: Feed | None
    reading: Reading

    @classmethod
    def load(cls, source: ModelSource, options: ToolOptions) -> Setup:
        reading, file = Reading.of(options), ModelFile.of(source)
        with about(file.path):
            model = file.load(model_arguments(options))
            if not model.inputs or not model.outputs:
                raise ValueError("the model must have an input and an output")
        graph, feed, chosen = network_of(model).graphs[0], None, options.get("frontend")
        rate = as_bounded(options.get("sample_rate", 16000), named("sample_rate"), 1, _HIGHEST_RATE)
        with about(named("frontend") if chosen else file.path):
            if frontend := chosen or inferred_frontend(graph, file.manifest):
                method = options.get("quantize", "firmware")
                feed = make_feed(graph, frontend, method=method, sample_rate=rate, hop=reading.hop)
        return cls(file.path, file.paths, model, file.manifest, feed, reading)

    @property
    def network(self) -> Network:
        return network_of(self.model)

    @functools.cached_property
    def graph(self) -> Graph:
        return self.network.graphs[0]

    @functools.cached_property
    def images(self) -> ImageFeed:
        return ImageFeed(self.graph, self.reading)

    def follow_frontend_of(self, other: Setup) -> None:
        """Takes the front end of another form of this model, whose quantization has shown it."""
        if self.feed is None and (feed := other.feed):
            with about(self.path):
                self.feed = make_feed(
                    self.graph, feed.name, sample_rate=feed.sample_rate, hop=feed.hop
                )

    def find(
        self, sources: Iterable[InputSource], ignored: Collection[Path] = (), noun: str = "array"
    ) -> list[InputFile]:
        """Returns the files that paths stand for, and then the arrays, numbered after `noun`.

        In folders, the model's own files and those in `ignored` are left out.
        """
        takes_images, ignored = self.images.problem is None, [*self.sources, *ignored]
        files = find_inputs(paths_among(sources), takes_images=takes_images, ignored=ignored)
        self.check(files)
        others = (each for each in _flattened(sources) if not isinstance(each, str | os.PathLike))
        for number, arrays in enumerate(others):
            held = HeldArrays(self._in_order(arrays))
            files.append(InputFile(f"{noun} {number}", f"{noun}_{number}", held))
        return files

    def _in_order(self, arrays: Any) -> Sequence[Any]:
        ports = self.graph.inputs
        if isinstance(arrays, dict):
            names = [port.signature_name or port.name for port in ports]
            if set(arrays) != set(names):
                raise ValueError(f"expected arrays for {names}, found {list(arrays)}")
            return [arrays[name] for name in names]
        if isinstance(arrays, tuple) and (doubt := doubt_about_order(ports)):
            caution(doubt)
        return arrays if isinstance(arrays, tuple) else [arrays]

    def check(self, files: Sequence[InputFile]) -> None:
        """Asks once for an option that every file would need."""
        kinds = (kind_by_name(file.name) for file in files)
        if files and self.images.problem and all(kind == "image" for kind in kinds):
            more = f" and {len(files) - 1:,} more" if files[1:] else ""
            listens = self.manifest or (self.feed and self.feed.name != "none")
            hint = "the model is made for audio; as for images, " if listens else ""
            raise ValueError(f"{files[0].location}{more}: {hint}{self.images.problem}")

    def stream(self, file: InputFile) -> InputStream:
        return InputStream(file, self.graph, self.feed, self.images, self.reading)

    def announce(self, files: Sequence[InputFile]) -> Feed | None:
        """Says which signature and front end are used. Returns the feed, if any file takes it."""
        if len(self.model.signatures) > 1:
            others = ", ".join(key for key in self.model.signatures if key != self.model.signature)
            choice = f"{named('signature')} takes {others}"
            tell(f"signature: {self.model.signature} ({choice})", leads=True)
        if self.feed is None:
            return None
        kinds = {
            "audio",
            "npy" if self.feed.settings else None,
            "raw" if self.reading.pcm else None,
        }
        if not any(kind_of_input(file) in kinds for file in files):
            return None
        tell(f"front end: {self.feed}", leads=True)
        return self.feed


def paths_among(sources: Iterable[InputSource | None]) -> list[Path]:
    return [Path(each) for each in _flattened(sources) if isinstance(each, str | os.PathLike)]


def only_paths(*options: object) -> list[Path]:
    """Returns those of these options that may name a file, rather than hold values."""
    return [Path(each) for each in options if isinstance(each, str | os.PathLike)]


def _flattened(sources: Iterable[Any]) -> Iterator[Any]:
    # A tuple of arrays is one input, and any other list or tuple is several.
    for source in sources:
        is_arrays = isinstance(source, tuple) and all(hasattr(each, "shape") for each in source)
        if isinstance(source, str | os.PathLike | dict) or hasattr(source, "shape") or is_arrays:
            yield source
        elif isinstance(source, list | tuple):
            yield from _flattened(source)
        elif source is not None:
            raise TypeError(f"expected a path or an array, found {type(source).__name__}")


def inferred_frontend(graph: Graph, manifest: Manifest | None) -> str | None:
    if manifest is None:
        return infer_frontend(graph)
    usual = {10: "microwakeword", 20: "microwakeword-v1"}
    return usual.get(int(manifest.step_ms), f"microwakeword,step_ms={manifest.step_ms}")
