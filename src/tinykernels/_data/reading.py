"""What the user says about how files are to be read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._engine.runtime.arguments import as_bounded
from .audio.reader import Conversion
from .errors import about
from .images.pixels import Pixels, parse_pixels
from .images.resizing import ORIGINS, Interpolation
from .normalizing import Normalization
from .options import InputOptions
from .spelling import named
from .tables.numerals import MARKS

_LONGEST_HOP = 1 << 30


def as_keys(given: str | int | Sequence[str | int], option: str) -> tuple[str, ...]:
    """Takes names or numbers, in a list or separated by commas."""
    parts = given.split(",") if isinstance(given, str) else np.ravel(np.array(given, object))
    if "" in (keys := tuple(str(key).strip() for key in parts)):
        raise ValueError(f"{named(option)}: a name is empty in {given!r}")
    return keys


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
    interpolation: Interpolation = "antialias"
    normalize: Normalization | None = None

    @classmethod
    def of(cls, options: InputOptions) -> Reading:
        hop, channel, decimal = options.get("hop"), options.get("channel"), options.get("decimal")
        if hop is not None:
            hop = as_bounded(hop, named("hop"), 1, _LONGEST_HOP)
        if decimal is not None and decimal not in MARKS:
            raise ValueError(f"{named('decimal')}: expected point or comma, found {decimal!r}")
        if channel not in (None, "mix") and not (isinstance(channel, int) and channel >= 0):
            raise ValueError(
                f"{named('channel')}: expected a number from 0, or mix, found {channel!r}"
            )
        keys = () if (columns := options.get("columns")) is None else as_keys(columns, "columns")
        with about(named("pixels")):
            pixels = None if (text := options.get("pixels")) is None else parse_pixels(str(text))
        with about(named("normalize")):
            units = options.get("normalize")
            normalize = None if units is None else Normalization.of(units)
        crop, interpolation = options.get("crop", False), options.get("interpolation")
        if interpolation not in (None, *ORIGINS):
            choices = ", ".join(ORIGINS)
            raise ValueError(
                f"{named('interpolation')}: expected {choices}, found {interpolation!r}"
            )
        return cls(
            hop=hop,
            conversion=Conversion(bool(options.get("resample")), channel),
            pcm=bool(options.get("pcm")),
            pixels=pixels,
            resize=bool(options.get("resize") or crop or interpolation),
            crop=crop,
            columns=keys,
            decimal=decimal,
            interpolation=interpolation or "antialias",
            normalize=normalize,
        )
