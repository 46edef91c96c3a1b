"""Audio files, as blocks of int16 mono samples."""

from __future__ import annotations

import contextlib
import functools
import io
import mmap
import os
import signal
import struct
import threading
from collections.abc import Generator, Iterator
from typing import IO, Any, BinaryIO, NamedTuple

import numpy as np

from ..._engine.graph import INT16, Array
from ..extras import require
from ..notes import caution
from ..outputs import Scratch
from ..spelling import given, named
from .parts import Part, mpeg_streams, ogg_links, samples_after, wav_files

SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf", ".w64"}
)

_BLOCK_FRAMES = 1 << 16
_LOUDEST_FLOAT = 16  # mixes overshoot 1 a little; far beyond it, the file holds unscaled integers
_COPY_BYTES = 1 << 20
_SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_SAMPLE_BYTES |= dict.fromkeys(("PCM_S8", "PCM_U8", "ULAW", "ALAW"), 1)
_BYTE_ORDERS = dict.fromkeys(("WAV", "WAVEX", "RF64", "W64"), "LITTLE")
_BYTE_ORDERS |= dict.fromkeys(("AIFF", "AU", "CAF"), "BIG")
_PLAIN_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_UNKNOWN_LENGTH = 1 << 62


class Conversion(NamedTuple):
    """What the user allows to be done to a recording."""

    resample: bool = False
    channel: int | str | None = None  # a number from 0, or "mix"


def is_audio(head: bytes) -> bool:
    """Judges by a file's first 12 bytes."""
    is_wav = head[:4] in (b"RIFF", b"RIFX", b"RF64") and head[8:12] == b"WAVE"
    return is_wav or head.startswith((b"fLaC", b"OggS\0"))


def read_blocks(file: BinaryIO, sample_rate: int, conversion: Conversion) -> Iterator[Array]:
    # `file` is unbuffered and at its start. Raises ValueError, possibly after some blocks.
    if not (nbytes := os.fstat(file.fileno()).st_size):
        raise ValueError("the file is empty")
    if (clip := _plain_clip(file, nbytes, sample_rate)) is not None:
        yield clip
        return
    import soundfile

    try:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            reader = _PartReader(file, data, sample_rate, conversion)
            for block in reader.blocks():
                yield block if block.dtype == INT16 else _as_int16(block)
    except soundfile.LibsndfileError as error:
        raise ValueError(f"cannot be read as audio: {error.error_string}") from None
    if not reader.seconds:
        raise ValueError("the recording has no samples")


def _plain_clip(file: BinaryIO, nbytes: int, rate: int) -> Array | None:
    """Returns the samples of a short WAV file of the simplest form.

    Opening it would take longer.
    """
    length = nbytes - _PLAIN_HEADER.size
    if not 0 < length <= 2 * _BLOCK_FRAMES or length % 2 or rate >> 31:
        return None
    layout = 16, 1, 1, rate, 2 * rate, 2, 16  # 16 bytes on PCM with one channel of 16 bits
    header = _PLAIN_HEADER.pack(b"RIFF", nbytes - 8, b"WAVEfmt ", *layout, b"data", length)
    if not (data := file.read(nbytes)).startswith(header) or len(data) < nbytes:
        return None
    return np.frombuffer(data, "<i2", offset=len(header)).astype(INT16)


def _as_int16(block: Array) -> Array:
    return np.asarray(np.clip(np.rint(block * 32768), -32768, 32767), INT16)


class _PartReader:
    """Hands libsndfile one part of a file after another, and checks that it left nothing out."""

    def __init__(self, file: BinaryIO, data: mmap.mmap, rate: int, conversion: Conversion) -> None:
        self._file, self._data, self._rate, self._conversion = file, data, rate, conversion
        self.seconds = 0.0

    def blocks(self) -> Iterator[Array]:
        for part in self._parts():
            scratch = Scratch()
            file = self._as_file(part, scratch)
            with _open(file) as sound:
                blocks = self._all_of(sound, file, part)
                if sound.samplerate != self._rate:
                    if not self._conversion.resample:
                        since = f" from {self.seconds:.3f} s on" if self.seconds else ""
                        raise ValueError(
                            f"the sample rate{since} is {sound.samplerate} Hz, "
                            f"not {self._rate} Hz; pass {given('resample', True)} to convert it"
                        )
                    blocks = _resampled(blocks, sound.samplerate, self._rate)
                yield from blocks

    def _parts(self) -> list[Part]:
        data = self._data
        if data[:4] == b"RIFF":
            return wav_files(data)
        if data[:4] == b"OggS":
            return ogg_links(data)
        if data[:3] == b"ID3" or data[0] in (0, 0xFF):
            with _open(self._file) as sound:
                if sound.format == "MP3":
                    return mpeg_streams(data, sound.frames)
        return [Part(0, len(data))]

    def _as_file(self, part: Part, scratch: Scratch) -> IO[bytes]:
        """Returns a copy, since Ctrl-C would be lost in a callback, and look like the end of the
        file.
        """
        if (part.start, part.stop, part.head) == (0, len(self._data), b""):
            return self._file
        scratch.store(part.head)
        for start in range(part.start, part.stop, _COPY_BYTES):
            self._file.seek(start)
            scratch.store(self._file.read(min(_COPY_BYTES, part.stop - start)))
        return scratch.as_file()

    def _all_of(self, sound: Any, file: IO[bytes], part: Part) -> Iterator[Array]:
        offset = part.start - len(part.head)
        first_sample = offset + file.tell()
        frames = yield from self._mono_blocks(sound)
        is_counted = sound.format in ("FLAC", "OGG") and sound.frames < _UNKNOWN_LENGTH
        if frames < (least := sound.frames if is_counted else part.least_samples):
            raise ValueError(
                f"it is damaged: only {frames / sound.samplerate:.3f} s of "
                f"{least / sound.samplerate:.3f} s could be decoded"
            )
        if part.stop < len(self._data):
            return
        if sound.format in _BYTE_ORDERS and sound.subtype in _SAMPLE_BYTES:
            end = first_sample + frames * sound.channels * _SAMPLE_BYTES[sound.subtype]
            if rest := samples_after(self._data, end):
                yield from self._unannounced(sound, rest)
        elif sound.format in ("FLAC", *_BYTE_ORDERS) and (
            rest := samples_after(self._data, offset + file.tell())
        ):
            caution(
                f"only the {self.seconds:.3f} s that its header gives were read, although "
                f"{rest.stop - rest.start:,} more bytes follow; convert it to a plain WAV file"
            )

    def _unannounced(self, sound: Any, rest: Part) -> Iterator[Array]:
        announced, scratch = self.seconds, Scratch()
        layout = {"samplerate": sound.samplerate, "channels": sound.channels}
        endian = _BYTE_ORDERS[sound.format] if sound.endian == "FILE" else sound.endian
        file = self._as_file(rest, scratch)
        with _open(file, format="RAW", subtype=sound.subtype, endian=endian, **layout) as raw:
            frames = yield from self._mono_blocks(raw)
        if frames:
            caution(f"its header gives {announced:.3f} s, but all {self.seconds:.3f} s were read")

    def _mono_blocks(self, sound: Any) -> Generator[Array, None, int]:
        """Yields the samples in float64, which holds every format exactly. libsndfile does not
        scale floats.

        Samples that need nothing done to them stay int16.
        """
        channel, frames = self._conversion.channel, 0
        if isinstance(channel, int) and channel >= sound.channels > 1:
            raise ValueError(f"there is no channel {channel}: they are 0 to {sound.channels - 1}")
        is_plain = (sound.subtype, sound.channels, sound.samplerate) == ("PCM_16", 1, self._rate)
        dtype = "int16" if is_plain else "float64"
        # Asked for more than the header gives, libsndfile would read on and drop the rest.
        while wanted := min(_BLOCK_FRAMES, sound.frames - frames):
            with _signals_held():
                block = sound.read(wanted, dtype, always_2d=True)
            if not len(block):
                break
            if not is_plain and not (peak := np.abs(block).max()) <= _LOUDEST_FLOAT:
                raise ValueError(f"float samples must lie between -1 and 1, found {peak:g}")
            if (
                channel is None
                and sound.channels > 1
                and (unequal := (block[:, 1:] != block[:, :1]).any(axis=1)).any()
            ):
                raise ValueError(
                    f"its {sound.channels} channels differ, first at "
                    f"{self.seconds + int(unequal.argmax()) / sound.samplerate:.3f} s; "
                    f"pass {given('channel', 0)}, {given('channel', 1)} "
                    f"or {given('channel', 'mix')}"
                )
            frames += len(block)
            self.seconds += len(block) / sound.samplerate
            if channel == "mix" and not is_plain:
                yield block.mean(axis=1)
            else:
                yield block[:, channel if channel and sound.channels > 1 else 0]
        return frames


@functools.cache
def _stream_class() -> Any:
    import soundfile

    class Recording(soundfile.SoundFile):  # type: ignore[misc]
        def seekable(self) -> bool:
            # soundfile seeks after every read, which fails in a FLAC file of unknown length.
            return False

    return Recording


class _Nameless(io.FileIO):
    """Another view of an open file. soundfile would take one that is named .raw to be raw."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file.fileno(), closefd=False)


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    # In a callback from libsndfile, Ctrl-C would be lost, and look like the end of the file.
    if os.name == "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    handled = [each for each in signal.valid_signals() if callable(signal.getsignal(each))]
    before = {each: signal.signal(each, lambda number, _: held.append(number)) for each in handled}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
        for number in held:
            signal.raise_signal(number)


def _open(file: IO[bytes], **layout: Any) -> Any:
    file.seek(0)
    # libsndfile closes a descriptor when it fails, even if told not to, so it gets its own. On
    # Windows it cannot use ours, and calls back instead.
    source = os.dup(file.fileno()) if os.name == "posix" else _Nameless(file)
    with _signals_held():
        return _stream_class()(source, **layout)


def _resampled(blocks: Iterator[Array], found: int, wanted: int) -> Iterator[Array]:
    stream = require("soxr", "resample", named("resample")).ResampleStream(
        found, wanted, 1, "float64"
    )
    length = max(_BLOCK_FRAMES * found // wanted, 1)  # so a higher rate takes no more memory
    for block in blocks:
        for start in range(0, len(block), length):
            yield stream.resample_chunk(np.ascontiguousarray(block[start : start + length]))
    yield stream.resample_chunk(np.zeros(0), last=True)
