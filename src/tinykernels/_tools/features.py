"""Saves a recording's features."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from .._data.audio.reader import Conversion, read_blocks
from .._data.audio.saved_features import write_origin
from .._data.errors import about
from .._data.notes import caution
from .._data.outputs import Spool, check_targets, replacing
from .._data.regular import open_regular
from .._data.sources import FileProgress
from .._data.spelling import named
from .._engine.graph import FLOAT32, UINT16, Array, Shape
from .._stages.audio.frontend import Frontend
from .._stages.audio.mfcc import MFCC
from .progress import progress


def save_features(
    audio: Path, output: Path, frontend: Frontend | MFCC, conversion: Conversion
) -> Shape:
    """Writes the features and their settings to an .npy file, and returns their shape."""
    check_targets([output], [audio])
    if output.suffix.lower() != ".npy":
        raise ValueError(f"{named('output')}: expected a .npy file, found {output}")
    with (
        about(audio),
        open_regular(audio) as file,
        progress("reading", audio.stat().st_size) as advance,
    ):
        report = FileProgress(advance)

        def samples() -> Iterator[Array]:
            for block in read_blocks(file, frontend.sample_rate, conversion):
                yield block
                report(file.tell())

        spool = _spooled(frontend, samples())
    if not spool.rows:
        caution(f"{audio} is shorter than one window of {frontend.window_samples} samples")
    with replacing(output) as target:
        spool.write_npy(target)
        write_origin(target, frontend)
    return spool.rows, *spool.shape


def _spooled(frontend: Frontend | MFCC, audio: Iterator[Array]) -> Spool:
    if isinstance(frontend, MFCC):
        return _spooled_coefficients(frontend, audio)
    spool = Spool((frontend.num_channels,), UINT16)
    for block in audio:
        spool.append(frontend(block))
    return spool


def _spooled_coefficients(mfcc: MFCC, audio: Iterator[Array]) -> Spool:
    """Takes two passes, since the coefficients may depend on the recording's peak."""
    peak = 0

    def measured() -> Iterator[Array]:
        nonlocal peak
        for block in audio:
            peak = max(peak, int(block.max(initial=0)))
            yield block

    bands = Spool((mfcc._settings.num_bands,), FLOAT32)
    for block in mfcc._streamed_bands(measured()):
        bands.append(block)
    spool = Spool((mfcc.num_coefficients,), FLOAT32)
    for block in bands.blocks():
        spool.append(mfcc._coefficients(block, peak))
    return spool
