"""Label files and recordings, well-formed and then damaged."""

import functools
import io
import json
import tempfile

import numpy as np

from tinykernels._data.audio.reader import Conversion, read_blocks
from tinykernels._data.labels.reader import parse_labels
from tinykernels._data.notes import listening

from . import values
from .verdicts import REFUSED, Finding, attempt, notes

_WORDS = "yes no up down sí _unknown_ off 猫 left2 x-ray".split()  # noqa: SIM905
_HEADINGS = ["", "", "label\n", "Classes:\n", "# my words\n", "Our labels\n\n"]
_ROWS = [
    "{1}",
    '"{1}"',
    "- {1}",
    "{0} {1}",
    "{0}: {1}",
    "{1}: {0}",
    "{1} = {0}",
    "{0},{1}",
    "{1};{0}",
]
_SCRAPS = [*"[]{}()'\",;:=#\\\t\n 0-²٣", "9" * 5000, "label", "\n\n", "array(", " " * 9000, "\\N"]


def _label_file(rng, names):
    if rng.chance(0.3):
        forms = names, tuple(names), dict(enumerate(names)), {n: k for k, n in enumerate(names)}
        return rng.choice(["", "labels = "]) + rng.choice([repr, json.dumps])(rng.choice(forms))
    row, entries = rng.choice(_ROWS), list(enumerate(names, rng.integer(0, 1)))
    entries = rng.shuffled(entries) if "{0}" in row else entries
    return rng.choice(_HEADINGS) + "\n".join(row.format(*entry) for entry in entries)


def labels(rng):
    """A sound file gives its names, and for any other count an error."""
    names = rng.shuffled(_WORDS)[: rng.integer(2, 6)]
    text, count = _label_file(rng, names), len(names) + rng.choice([0, 0, 0, -1, 1])
    expected = names if count == len(names) else REFUSED
    for _ in range(damage := rng.choice([0, 0, 1, 2, 5])):
        text = values.spliced(rng, text, _SCRAPS)
    notes.append(lambda: f"{count} labels from {text!r}")
    found = attempt(ValueError, parse_labels, text, count)
    if (found is not REFUSED and len(found) != count) or (not damage and found != expected):
        raise Finding(f"read as {found}")
    return found is not REFUSED


@functools.cache
def _recordings():
    import soundfile

    samples = np.random.default_rng(0).integers(-9000, 9000, 3000).astype(np.int16)
    files = {name: io.BytesIO() for name in ("WAV", "AIFF", "FLAC", "OGG", "MP3")}
    for name in files.keys() & soundfile.available_formats():
        soundfile.write(files[name], samples, 16000, format=name)
    return [file.getvalue() for file in files.values() if file.getvalue()]


def recording(rng):
    data = bytearray(rng.choice(_recordings()) * rng.integer(1, 2))
    for _ in range(rng.integer(0, 3)):
        at = rng.integer(0, min(rng.choice([60, len(data)]), len(data)))
        data[at : at + rng.choice([1, 1, 4, 999])] = bytes([rng.choice([0, 255, 2, 77])])
    notes.append(lambda: data.hex())
    with tempfile.TemporaryFile(buffering=0) as file, listening(lambda note: None):
        file.write(data)
        return attempt(ValueError, list, read_blocks(file, 16000, Conversion())) is not REFUSED
