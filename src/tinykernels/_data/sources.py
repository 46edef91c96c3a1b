"""An input file of any kind, read as blocks of a model's steps."""

from __future__ import annotations

import io
import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from .._engine.graph import INT16, Array, Graph
from .arrays.feed import array_steps
from .arrays.reader import Archive, Block, StoredArray, in_memory, open_npy, read_raw_steps
from .audio import reader as audio
from .audio.feed import Feed, Watcher
from .audio.frontends import SAMPLES, frontend_question
from .audio.saved_features import are_features
from .folders import HeldArrays, InputFile
from .images.feed import ImageFeed
from .kinds import HEAD_BYTES, READABLE, has_rows_of_numbers, kind_by_content
from .notes import caution, tell
from .reading import Reading
from .regular import open_regular, read_head
from .samples import caution_about_hop
from .spelling import given, named
from .tables.feed import table_steps
from .text import open_text

_FEATURE_ROWS = 4096
_PCM_SAMPLES = 1 << 16


def kind_of(path: str | os.PathLike[str]) -> str:
    """Returns one of `kinds.READABLE`, or the name of a format that is not."""
    try:
        head = read_head(path, HEAD_BYTES)
    except (OSError, ValueError):
        head = b""
    return kind_by_content(head, os.path.splitext(path)[1])


def kind_of_input(file: InputFile) -> str:
    if file.held is None:
        return kind_of(file.location)
    return "audio" if _holds_samples(file.held) else "npy"


def _holds_samples(held: HeldArrays) -> bool:
    # One axis of int16 is what a library reads from a recording.
    return [(array.ndim, array.dtype.name) for array in held.arrays] == [(1, INT16.name)]


class FileProgress:
    """Turns positions in a file, which may be read twice, into advances."""

    def __init__(self, advance: Callable[[int], None]) -> None:
        self._advance, self._position = advance, 0

    def __call__(self, position: int) -> None:
        self._advance(max(position - self._position, 0))
        self._position = max(position, self._position)


@dataclass
class InputStream:
    """One file as a model's inputs. Each iteration reads it anew."""

    file: InputFile
    graph: Graph
    feed: Feed | None
    images: ImageFeed
    reading: Reading
    watch: Watcher | None = None  # is shown the features or samples
    watch_image: Watcher | None = None
    report: Callable[[int], None] = lambda position: None  # is told how many bytes are done
    silence: int = 0  # samples that follow a recording or its saved features
    is_timed: bool = False  # known once reading has begun: whether `feed` gave the steps
    is_stored: bool = False  # likewise: whether the file holds the input's own integers or bytes
    samples: int = 0

    def __iter__(self) -> Iterator[Block]:
        if self.file.held:
            yield from self._held(self.file.held)
            return
        with open_regular(self.file.location) as file:
            for block in self._blocks(file):
                yield block
                if not file.closed:
                    self.report(file.tell())

    def _held(self, held: HeldArrays) -> Iterator[Block]:
        arrays = list(map(in_memory, held.arrays))
        if self.feed and _holds_samples(held):
            tell(f"read as samples at {self.feed.sample_rate} Hz")
            return self._recording(self.feed, arrays[0].blocks((), _PCM_SAMPLES))
        return self._array(arrays[0]) if len(arrays) == 1 else self._arrays(arrays)

    def _blocks(self, file: BinaryIO) -> Iterator[Block]:
        if not (head := file.read(HEAD_BYTES)):
            raise ValueError("the file is empty")
        kind, ports = (
            kind_by_content(head, os.path.splitext(self.file.location)[1]),
            self.graph.inputs,
        )
        if kind == "image" and len(head) < HEAD_BYTES:
            return iter([(self.images.step(head, self.watch_image),)])
        if self.reading.columns and kind in ("npy", "npz", "raw"):
            caution(f"it is no table, so {named('columns')} does not apply")
        file.seek(0)
        match kind:
            case "image":
                with io.BufferedReader(file) as buffered:  # type: ignore[type-var]
                    return iter([(self.images.step(buffered, self.watch_image),)])
            case "table":
                return self._table(file)
            case "npz":
                return self._arrays(Archive(file).inputs(ports))
            case "npy":
                return self._array(open_npy(file))
            case "raw" if not self.reading.pcm:
                return self._raw(file, head)
        if kind not in READABLE:
            raise ValueError(f"it is no input, but {kind}")
        return self._audio(file, is_bare=kind == "raw")

    def _table(self, file: BinaryIO) -> Iterator[Block]:
        with open_text(file) as text:
            yield from table_steps(text, self.graph.inputs, self.reading)

    def _array(self, array: StoredArray) -> Iterator[Block]:
        if self.feed is None or not are_features(array, self.feed):
            return self._arrays([array])
        self.is_timed = True
        rows = array.blocks(array.shape[1:], _FEATURE_ROWS)
        if self.silence:
            rows = itertools.chain(rows, [self.feed.rows_of_silence(self.silence)])
        return zip(self.feed.steps_of_rows(rows, self.watch))

    def _arrays(self, arrays: list[StoredArray]) -> Iterator[Block]:
        self.is_stored = any(array.dtype.kind != "f" for array in arrays)
        return array_steps(arrays, self.graph.inputs, self.reading.hop)

    def _raw(self, file: BinaryIO, head: bytes) -> Iterator[Block]:
        feed, ports, self.is_stored = self.feed, self.graph.inputs, True
        takes_other = feed is not None and (feed.name != SAMPLES or feed.port.dtype != INT16)
        if takes_other and self.file.location.lower().endswith((".pcm", ".raw")):
            caution(
                "it is taken for the model's own input; "
                f"if it holds audio samples, pass {given('pcm', True)}"
            )
        elif has_rows_of_numbers(head):
            caution("it looks like text; to have it read as a table, name it .csv")
        if self.reading.hop:
            caution_about_hop()
        tell(f"read as raw bytes of {', '.join(f'{p.type_name}{list(p.shape)}' for p in ports)}")
        return read_raw_steps(file, os.fstat(file.fileno()).st_size, ports)

    def _audio(self, file: BinaryIO, is_bare: bool) -> Iterator[Block]:
        if (feed := self.feed) is None:
            raise ValueError(frontend_question(self.graph))
        if is_bare:
            samples, odd = divmod(os.fstat(file.fileno()).st_size, 2)
            if odd:
                raise ValueError("as 16-bit samples, it must have an even number of bytes")
            tell(f"read as 16-bit little-endian mono samples at {feed.sample_rate} Hz")
            blocks = StoredArray(file, (samples,), np.dtype("<i2")).blocks((), _PCM_SAMPLES)
        else:
            blocks = audio.read_blocks(file, feed.sample_rate, self.reading.conversion)
        return self._recording(feed, blocks)

    def _recording(self, feed: Feed, blocks: Iterator[Array]) -> Iterator[Block]:
        self.is_timed = True
        return zip(feed.steps(self._counted(blocks), self.watch))

    def _counted(self, blocks: Iterator[Array]) -> Iterator[Array]:
        self.samples = 0
        for block in blocks:
            self.samples += len(block)
            yield block
        if self.silence:
            yield np.zeros(self.silence, INT16)
