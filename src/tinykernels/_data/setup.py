"""A model, and how files become its inputs."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._engine.graph import Graph
from .._engine.runtime.stateful import program_of
from .._model import Model
from .._stages.audio.quantize import Method
from .audio.feed import Feed, make_feed
from .audio.frontends import infer_frontend
from .errors import about
from .folders import InputFile, find_inputs
from .images.feed import ImageFeed
from .kinds import kind_by_name
from .manifest import Manifest, read_manifest
from .reading import Reading
from .sources import Stream, kind_of

ModelSource = Model | str | os.PathLike[str] | bytes

_MODEL_OPTIONS = "legacy_multipliers", "signature", "target", "input_shapes"


def find_model(path: Path) -> tuple[Path, Manifest | None]:
    """MODEL is a .tflite file, or a manifest that names one."""
    with about(path):
        if path.is_dir():
            raise ValueError("it is a folder, but the model's file must come first")
        manifest = read_manifest(path) if path.suffix.lower() == ".json" else None
    return manifest.model if manifest else path, manifest


@dataclass
class Setup:
    path: Path
    model: Model
    manifest: Manifest | None
    feed: Feed | None
    reading: Reading

    @classmethod
    def load(
        cls,
        source: ModelSource,
        *,
        frontend: str | None = None,
        quantize: Method = "firmware",
        sample_rate: int = 16000,
        **options: Any,
    ) -> Setup:
        """`options` are those of `Model` and of `Reading.of`."""
        loading = {key: options.pop(key) for key in _MODEL_OPTIONS if key in options}
        reading = Reading.of(**options)
        is_path = isinstance(source, str | os.PathLike)
        given = Path(source if is_path else "model")  # type: ignore[arg-type]
        path, manifest = find_model(given) if is_path else (given, None)
        if isinstance(source, Model) and loading:
            raise TypeError(f"{', '.join(loading)} cannot change a Model that is loaded")
        with about(path):
            model = (
                source
                if isinstance(source, Model)
                else Model(path if is_path else source, **loading)
            )
            if not model.inputs or not model.outputs:
                raise ValueError("the model must have an input and an output")
        graph, feed = program_of(model).network.graphs[0], None
        with about("--frontend" if frontend else given):
            if name := frontend or _inferred(graph, manifest):
                feed = make_feed(
                    graph, name, method=quantize, sample_rate=sample_rate, hop=reading.hop
                )
        return cls(path, model, manifest, feed, reading)

    @functools.cached_property
    def graph(self) -> Graph:
        return program_of(self.model).network.graphs[0]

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
        self, paths: Iterable[str | os.PathLike[str]], ignored: Collection[Path] = ()
    ) -> list[InputFile]:
        """The files that the paths stand for, but in folders none of `ignored`."""
        files = find_inputs(paths, takes_images=self.images.problem is None, ignored=ignored)
        self.check(files)
        return files

    def check(self, files: Sequence[InputFile]) -> None:
        """An option that every file would need is asked for once."""
        kinds = (kind_by_name(os.path.splitext(file.name)[1]) for file in files)
        if files and self.images.problem and all(kind == "image" for kind in kinds):
            more = f" and {len(files) - 1:,} more" if files[1:] else ""
            listens = self.manifest or (self.feed and self.feed.name != "none")
            hint = "the model is made for audio; as for images, " if listens else ""
            raise ValueError(f"{files[0].location}{more}: {hint}{self.images.problem}")

    def stream(self, path: str | os.PathLike[str]) -> Stream:
        return Stream(os.fspath(path), self.graph, self.feed, self.images, self.reading)

    def feed_for(self, files: Sequence[InputFile]) -> Feed | None:
        """The feed, if any of the files can go through it."""
        if self.feed is None:
            return None
        kinds = ["audio", *["npy"] * (self.feed.settings is not None), *["raw"] * self.reading.pcm]
        return self.feed if any(kind_of(file.location) in kinds for file in files) else None


def _inferred(graph: Graph, manifest: Manifest | None) -> str | None:
    if manifest is None:
        return infer_frontend(graph)
    usual = {10: "microwakeword", 20: "microwakeword-v1"}
    return usual.get(int(manifest.step_ms), f"microwakeword,step_ms={manifest.step_ms}")
