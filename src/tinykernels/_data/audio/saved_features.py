"""The .npy files of the command `features`, which say behind the array how they were made.

NumPy reads no further than the array, so to it they are ordinary files.
"""

from __future__ import annotations

import json
import os
from typing import IO

from ..._engine.graph import FLOAT32, UINT16
from ..._stages.audio.frontend import Frontend
from ..._stages.audio.mfcc import MFCC
from ..._stages.audio.settings import defaults_of
from ..arrays.reader import StoredArray
from ..notes import caution
from ..spelling import given
from ..text import parse_json
from .feed import Feed
from .frontends import Settings

_MARK = b"\ntinykernels features: "
_MOST_BYTES = 4096
_FRAMING = {"sample_rate", "window_ms", "step_ms", "num_channels", "num_coefficients"}


def write_origin(file: IO[bytes], frontend: Frontend | MFCC) -> None:
    origin = {"frontend": type(frontend).__name__, "settings": frontend._arguments()}
    file.write(_MARK + json.dumps(origin).encode() + b"\n")


def are_features(array: StoredArray, feed: Feed) -> bool:
    """Tells whether it holds frames for `feed`.

    Raises ValueError if they are another front end's.
    """
    if feed.settings is None or len(array.shape) != 2:
        return False
    frames, width = array.shape
    fits = frames >= feed.length and width * feed.length == feed.port.size
    if (origin := _origin(array.file)) is None:
        if is_taken := fits and feed.mfcc is None and array.dtype.name == UINT16.name:
            caution(f"it does not say how its features were made; they must be {feed.name}'s")
        return is_taken
    _check_origin(*origin, feed)
    if not fits or array.dtype.name != (FLOAT32 if feed.mfcc else UINT16).name:
        raise ValueError(f"a step needs {feed.length} frames, found {frames} of {width} features")
    if feed.settings.get("normalize") and frames > feed.length:
        caution("its features are scaled to the whole recording's peak, and not to each step's")
    return True


def _origin(file: IO[bytes]) -> tuple[str, Settings] | None:
    if not file.seekable():  # an array in memory
        return None
    position = file.tell()
    file.seek(max(file.seek(0, os.SEEK_END) - _MOST_BYTES, position))
    _, mark, text = file.read().rpartition(_MARK)
    file.seek(position)
    if not mark:
        return None
    match parse_json(text.decode(errors="replace")):
        case {"frontend": str(kind), "settings": dict(settings)}:
            return kind, settings
    raise ValueError("the settings behind its features are damaged")


def _check_origin(kind: str, found: Settings, feed: Feed) -> None:
    # A setting that the user chose may be what the model needs, so it only gets a warning.
    wanted, ours = feed.settings or {}, MFCC if feed.mfcc else Frontend
    remedy = f"make them with `features --frontend {feed.name}`"
    if kind != ours.__name__:
        raise ValueError(f"its features are from {kind}, not {ours.__name__}; {remedy}")
    if not (keys := [key for key in wanted if found.get(key) != wanted[key]]):
        return
    made, needed = (",".join(f"{key}={s.get(key)}" for key in keys) for s in (found, wanted))
    if "sample_rate" in keys and "sample_rate" not in feed.name:
        remedy = f"{remedy[:-1]},sample_rate={feed.sample_rate}`"
    message = (
        f"its features were made with {made}, but the front end {feed.name} has {needed}; "
        f"{remedy} or, if the model takes these, pass {given('frontend', f'{feed.name},{made}')}"
    )
    unchosen = {key for key in keys if found.get(key) == defaults_of(ours)[key]}
    if unchosen or _FRAMING.intersection(keys):
        raise ValueError(message)
    caution(message)
