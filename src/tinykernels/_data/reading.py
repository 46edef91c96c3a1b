"""What the user says about how files are to be read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .audio.reader import Conversion
from .errors import about
from .images.pixels import Pixels, parse_pixels
from .tables.numerals import MARKS


@dataclass(frozen=True)
class Reading:
    hop: int | None = None
    conversion: Conversion = Conversion()  # noqa: RUF009
    pcm: bool = False
    pixels: Pixels | None = None
    resize: bool = False
    crop: bool = False
    columns: tuple[str, ...] = ()
    decimal: str | None = None

    @classmethod
    def of(
        cls,
        *,
        hop: int | None = None,
        resample: bool = False,
        channel: int | str | None = None,
        pcm: bool = False,
        pixels: str | None = None,
        resize: bool = False,
        crop: bool = False,
        columns: str | Sequence[str | int] | None = None,
        decimal: str | None = None,
    ) -> Reading:
        """From the options of the command line."""
        if hop is not None and hop < 1:
            raise ValueError(f"--hop: expected 1 or more, found {hop}")
        if decimal is not None and decimal not in MARKS:
            raise ValueError(f"--decimal: expected {' or '.join(MARKS)}, found {decimal!r}")
        if channel not in (None, "mix") and not (isinstance(channel, int) and channel >= 0):
            raise ValueError(f"--channel: expected a number from 0, or mix, found {channel!r}")
        given = columns.split(",") if isinstance(columns, str) else columns or ()
        keys = tuple(str(key).strip() for key in given)
        if "" in keys:
            raise ValueError(f"--columns: a name is empty in {columns!r}")
        with about("--pixels"):
            scale = None if pixels is None else parse_pixels(str(pixels))
        conversion = Conversion(resample, channel)
        return cls(hop, conversion, pcm, scale, resize or crop, crop, keys, decimal)
