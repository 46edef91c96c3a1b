"""Where a recording goes on after libsndfile would stop: at a seam, or at a wrong length."""

from __future__ import annotations

import mmap
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

Bytes = bytes | mmap.mmap

_TAIL_BYTES = 1 << 16  # in which to look for the metadata after the samples
_MOST_PADDING = 4096
_TAG = re.compile(rb"\0{0,7}(ID3[\2-\4]\0|APETAGEX|LYRICSBEGIN|TAG(.{125}|\+.{351})\Z)", re.S)
_CHUNK = re.compile(rb"\0{0,7}(?:[\w ]{4}|\(c\) )(....)", re.S)
_LAST_CHUNK = re.compile(rb"LIST....(?:INFO|adtl)|(?:id3|ID3) ....ID3|TAG.{125}\Z", re.S)
_WAVE64_CHUNK = re.compile(rb".{0,7}\w{4}(\xf3\xac\xd3\x11|\x2f\x91\xcf\x11)", re.S)

# In kbit/s, by whether it is MPEG-1 and by layer. From ISO/IEC 11172-3 and 13818-3.
_BIT_RATES = {
    (True, 1): range(32, 449, 32),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_BIT_RATES[False, 3] = _BIT_RATES[False, 2]
_SAMPLE_RATES = 44100, 48000, 32000
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by the version's bits: MPEG-1, 2 and 2.5
_SYNC = re.compile(rb"\xff[\xe2-\xff]|ID3[\2-\4]\0")
_TRIMMED_FRAMES = 6  # more than a decoder drops for gapless playing


class Part(NamedTuple):
    """Bytes that make a file of their own, once `head` is put before them."""

    start: int
    stop: int
    head: bytes = b""
    least_samples: int = 0


def ogg_links(data: Bytes) -> list[Part]:
    """Returns a chain's links, each of which begins with the first pages of its streams (RFC
    3533).
    """
    starts, position, was_first = [0], 0, True
    while 0 <= (position := data.find(b"OggS\0", position)) <= len(data) - 27:
        is_first, segments = bool(data[position + 5] & 2), data[position + 26]
        if is_first and not was_first:
            starts.append(position)
        was_first, body = is_first, position + 27 + segments
        end = body + sum(data[position + 27 : body])
        position = end if data[end : end + 4] in (b"OggS", b"") else position + 1  # it was cut
    return list(map(Part, starts, [*starts[1:], len(data)]))


def samples_after(data: Bytes, start: int) -> Part | None:
    """Returns what follows the samples that a header announced, unless it is
    metadata or padding.
    """
    left = len(data) - start
    if left < 8 or (left < _MOST_PADDING and not any(data[start:])):
        return None
    if _TAG.match(data, start) or _WAVE64_CHUNK.match(data, start):
        return None
    if next_wav(data, start) is None and (chunk := _CHUNK.match(data, start)):
        length = min(int.from_bytes(chunk[1], "little"), int.from_bytes(chunk[1], "big"))
        if length <= left + _TAIL_BYTES:  # it may have been cut short
            return None
    last = _LAST_CHUNK.search(data, max(start, len(data) - _TAIL_BYTES))
    return Part(start, last.start() if last else len(data))


def next_wav(data: Bytes, start: int) -> int | None:
    found = re.compile(rb"\0?(RIFF....WAVE)", re.S).match(data, start)
    return found.start(1) if found else None


def wav_files(data: Bytes) -> list[Part]:
    """Finds the one WAV file, or several if they were joined end to end.

    Those without a length get the largest.
    """
    parts, start = [], 0
    while True:
        end = start + 8 + int.from_bytes(data[start + 4 : start + 8], "little")
        stop = next_wav(data, min(end, len(data))) or len(data)
        samples = _unmeasured_samples(data, start)
        head = b"" if samples is None else data[start : samples - 4] + b"\xff" * 4
        parts.append(Part(start + len(head), stop, head))
        if (start := stop) == len(data):
            return parts


def _unmeasured_samples(data: Bytes, start: int) -> int | None:
    """Finds where samples start in a WAV file that says it has none, as a streamed one does."""
    position = start + 12
    while position + 8 <= min(len(data), start + _TAIL_BYTES):
        name, length = struct.unpack_from("<4sI", data, position)
        position += 8
        if name == b"data":
            return None if length or data[position : position + 4] == b"LIST" else position
        position += length + length % 2
    return None


class _Frame(NamedTuple):
    start: int
    stop: int
    samples: int
    layout: tuple[int, int, bool]  # the layer, the sample rate and whether it is mono
    tag: int  # where a Xing or Info tag would be


def mpeg_streams(data: Bytes, announced_samples: int) -> list[Part]:
    """Finds each run of frames, and adds a Xing frame where its own count is wrong.

    Without one, the decoder estimates the length from the first frame's bit rate, and stops there.
    """
    runs: list[tuple[_Frame, _Frame, int]] = []
    for frame in _frames(data):
        if not runs or frame.layout != runs[-1][0].layout or _count(data, frame) is not None:
            runs.append((frame, frame, 1))
        else:
            runs[-1] = runs[-1][0], frame, runs[-1][2] + 1
    parts = [_counted(data, *run) for run in runs if run[2] > 1]
    if len(parts) == 1:
        first, _, frames = max(runs, key=lambda run: run[2])
        is_whole = announced_samples >= frames * first.samples or _count(data, first) == frames - 1
        return [Part(0, len(data), b"", parts[0].least_samples)] if is_whole else parts
    return parts or [Part(0, len(data))]


def _counted(data: Bytes, first: _Frame, last: _Frame, frames: int) -> Part:
    least = (frames - _TRIMMED_FRAMES) * first.samples
    if _count(data, first):
        head = data[first.start : first.tag + 8] + struct.pack(">I", frames - 1)
        return Part(first.tag + 12, last.stop, head, least)
    if first.layout[0] != 3:  # only layer III has such tags
        return Part(first.start, last.stop, b"", least)
    header = bytearray(data[first.start : first.start + 4])
    header[1] |= 1  # no checksum
    header[2] = 0x90 | header[2] & 0x0C  # a bit rate that leaves room for the tag
    empty = _frame_at(bytes(header), 0)
    assert empty is not None
    head = bytes(header).ljust(empty.tag, b"\0") + struct.pack(">4sII", b"Xing", 1, frames)
    return Part(first.start, last.stop, head.ljust(empty.stop, b"\0"), least)


def _count(data: Bytes, frame: _Frame) -> int | None:
    """Returns the frames that follow, by a frame's tag: 0 if that does not say, and None if it has
    none.
    """
    tag = data[frame.tag : frame.tag + 12]
    if len(tag) < 12 or tag[:4] not in (b"Xing", b"Info"):
        return None
    return int.from_bytes(tag[8:], "big") if tag[7] & 1 else 0


def _frames(data: Bytes) -> Iterator[_Frame]:
    """Passes over tags and damage. After those, a frame counts only if two like it follow."""
    position = 0
    while found := _SYNC.search(data, position):
        position = found.start() + 1
        if found[0].startswith(b"ID3"):
            size = data[found.start() + 6 : found.start() + 10]
            position += 9 + sum((byte & 127) << 7 * k for k, byte in enumerate(reversed(size)))
            continue
        frame = ahead = _frame_at(data, found.start())
        for _ in range(2):
            ahead = ahead and _frame_at(data, ahead.stop)
        if frame and ahead and frame.layout == ahead.layout:
            while frame and frame.stop <= len(data):
                yield frame
                position, frame = frame.stop, _frame_at(data, frame.stop)


def _frame_at(data: Bytes, start: int) -> _Frame | None:
    header = int.from_bytes(data[start : start + 4], "big")
    version, layer = header >> 19 & 3, 4 - (header >> 17 & 3)
    bit_rate, rate, padding = header >> 12 & 15, header >> 10 & 3, header >> 9 & 1
    if header >> 21 != 0x7FF or version == 1 or layer == 4 or bit_rate in (0, 15) or rate == 3:
        return None
    is_first_version, is_mono = version == 3, header >> 6 & 3 == 3
    hertz = _SAMPLE_RATES[rate] // _RATE_DIVISORS[version]
    samples = 384 if layer == 1 else 1152 if is_first_version or layer == 2 else 576
    slot = 4 if layer == 1 else 1
    slots = samples * 125 * _BIT_RATES[is_first_version, layer][bit_rate - 1] // (hertz * slot)
    side = (17 if is_mono else 32) if is_first_version else (9 if is_mono else 17)
    layout = layer, hertz, is_mono
    return _Frame(start, start + (slots + padding) * slot, samples, layout, start + 4 + side)
