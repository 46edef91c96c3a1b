"""An input file of any kind, read as blocks of a model's steps."""

from __future__ import annotations

import contextlib
import io
import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, BinaryIO

import numpy as np

from .._engine.graph import FLOAT32, INT16, Array, Graph
from .arrays.feed import array_steps
from .arrays.reader import Archive, Block, StoredArray, in_memory, open_npy, read_raw_steps
from .audio import reader as audio
from .audio.feed import Feed, Watcher
from .audio.frontends import SAMPLES, frontend_question
from .audio.saved_features import are_features
from .folders import ByteWindow, HeldArrays, InputFile
from .images.feed import ImageFeed
from .kinds import HEAD_BYTES, READABLE, has_rows_of_numbers, kind_by_content
from .notes import caution, tell
from .reading import Reading
from .regular import open_regular, read_head
from .samples import LogWatcher, caution_about_hop
from .spelling import given, named
from .tables.feed import open_log, table_steps
from .text import open_text
from .values import stored
from .windows import windows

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


@contextlib.contextmanager
def open_table(file: InputFile) -> Iterator[IO[str]]:
    if file.held and file.held.frame is not None:
        yield io.StringIO(file.held.frame.to_csv(index=False, lineterminator="\n"))
        return
    with open_regular(file.location) as stored, open_text(stored) as text:
        yield text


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
    watch_log: LogWatcher | None = None
    report: Callable[[int], None] = lambda position: None  # is told how many bytes are done
    silence: int = 0  # samples that follow a recording or its saved features
    is_timed: bool = False  # known once reading has begun: whether `feed` gave the steps
    is_stored: bool = False  # likewise: whether the file holds the input's own integers or bytes
    samples: int = 0
    steps: int = 0  # so far

    def __iter__(self) -> Iterator[Block]:
        self.steps = 0
        for block in self._read():
            self.steps += len(block[0])
            yield block

    def _read(self) -> Iterator[Block]:
        if self.file.held:
            yield from self._held(self.file.held)
            return
        with open_regular(self.file.location) as file:
            for block in self._blocks(file):
                yield block
                if not file.closed:
                    self.report(file.tell())

    def _held(self, held: HeldArrays) -> Iterator[Block]:
        if held.is_table(self.reading.columns + self.file.no_inputs):
            return self._table(open_table(self.file))
        arrays = list(map(in_memory, held.arrays))
        self._caution_about_options("npy")
        if self.feed and _holds_samples(held):
            self._refuse_normalizing()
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
        if kind in ("image", "audio", "raw"):
            self._refuse_normalizing()
        if kind == "image" and len(head) < HEAD_BYTES:
            return iter([(self.images.step(head, self.watch_image),)])
        self._caution_about_options(kind)
        file.seek(0)
        match kind:
            case "image":
                with io.BufferedReader(file) as buffered:  # type: ignore[type-var]
                    return iter([(self.images.step(buffered, self.watch_image),)])
            case "table":
                return self._table(open_text(file))
            case "npz":
                return self._arrays(Archive(file, self.file.no_inputs).inputs(ports))
            case "npy":
                return self._array(open_npy(file))
            case "raw" if self.file.window:
                return self._raw_windows(file, self.file.window)
            case "raw" if not self.reading.pcm:
                return self._raw(file, head)
        if kind not in READABLE:
            raise ValueError(f"it is no input, but {kind}")
        return self._audio(file, is_bare=kind == "raw")

    def _caution_about_options(self, kind: str) -> None:
        if self.reading.columns and kind in ("npy", "npz", "raw"):
            caution(f"it is no table, so {named('columns')} does not apply")
        if self.reading.pixels and kind in ("npy", "npz", "table"):
            caution(
                f"it is no image, so {named('pixels')} does not apply; {named('normalize')} would"
            )

    def _refuse_normalizing(self) -> None:
        if self.reading.normalize:
            raise ValueError(
                f"{named('normalize')} is for tables and arrays; images take {named('pixels')}"
            )

    def _table(self, opened: contextlib.AbstractContextManager[IO[str]]) -> Iterator[Block]:
        with opened as text:
            log = open_log(text, self.graph.inputs, self.reading, self.file.no_inputs)
            yield from table_steps(log, self.graph.inputs, self.reading, self.watch_log)

    def _array(self, array: StoredArray) -> Iterator[Block]:
        if self.feed is None or not are_features(array, self.feed):
            return self._arrays([array])
        self._refuse_normalizing()
        self.is_timed = True
        rows = array.blocks(array.shape[1:], _FEATURE_ROWS)
        if self.silence:
            rows = itertools.chain(rows, [self.feed.rows_of_silence(self.silence)])
        return zip(self.feed.steps_of_rows(rows, self.watch))

    def _arrays(self, arrays: list[StoredArray]) -> Iterator[Block]:
        self.is_stored = not self.reading.normalize and any(a.dtype.kind != "f" for a in arrays)
        return array_steps(arrays, self.graph.inputs, self.reading, self.watch_log)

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

    def _raw_windows(self, file: BinaryIO, window: ByteWindow) -> Iterator[Block]:
        """Reads a file of MLPerf Tiny, whose window's length shows the type of its values."""
        port, *others = self.graph.inputs
        dtype = FLOAT32 if window.length == port.size * FLOAT32.itemsize else port.dtype
        count, odd = divmod(os.fstat(file.fileno()).st_size, dtype.itemsize)
        hop, is_split = divmod(window.hop, dtype.itemsize)
        if others or window.length != port.size * dtype.itemsize or not hop or is_split or odd:
            raise ValueError(
                f"windows of {window.length} bytes that start {window.hop} apart do not fit "
                f"this file and {port}"
            )
        tell(f"read as raw {dtype}, in windows of {port.size} values that start {hop} apart")
        self.is_stored = dtype != FLOAT32
        values = StoredArray(file, (count,), dtype.newbyteorder("<")).blocks((), _PCM_SAMPLES)
        if count < port.size:
            raise ValueError(f"one step needs {port.size} values, but it has {count}")
        return zip(
            windows(values if self.is_stored else stored(values, port), port.size, hop, port.shape)
        )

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
