"""Tables and images: what users' files become when they are cut, edited or saved wrongly."""

import functools
import io
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import tinykernels as tk
from support import constant, f32, i8, like, node, tensor, to_bytes
from tinykernels._data.errors import FILE_ERRORS
from tinykernels._data.folders import InputFile
from tinykernels._data.notes import listening
from tinykernels._data.setup import Setup
from tinykernels._data.truth.files import from_table
from tinykernels._data.truth.numbering import number_classes

from . import values
from .verdicts import REFUSED, Finding, attempt, notes

_PIECES = [
    *',;:=>\t |"\n\r#.-e0\0\x1a\u2212\ufeff\u00b2',
    "nan",
    "1e999",
    "sep=;\n",
    "\n\n",
    "9" * 400,
]
_LIBRARY_WORDS = (
    "unpack (",
    "reshape",
    "empty sequence",
    "broadcast",
    "zero-size",
    "at least one array",
)
_FORMATS = "PNG", "JPEG", "BMP", "GIF", "PPM", "TGA"


@functools.cache
def _echo(shape, dtype):
    port = tensor(shape, dtype, *((1 / 255, -128) if dtype is i8 else ()))
    return tk.Model(to_bytes(node("RESHAPE", [port, constant([-1])], like(port, port.size))))


def edited(rng, text):
    for _ in range(rng.choice((1, 1, 2, 6))):
        text = values.spliced(rng, text, ["", *_PIECES])
    return text


def outcome_of(name, content, read):
    """What `read` makes of a file of this content. A refusal must be one of ours."""
    notes.append(lambda: repr(content))

    def checked(path):
        try:
            return read(path)
        except ValueError as error:
            if any(words in str(error) for words in _LIBRARY_WORDS):
                raise Finding(f"it did not name the cause: {error}") from error
            raise

    with tempfile.TemporaryDirectory() as folder, listening(lambda note: None):
        (path := Path(folder, name)).write_bytes(content)
        return attempt(FILE_ERRORS, checked, path)


def _steps(name, content, model, **options):
    def read(path):
        stream = Setup.load(model, options).stream(InputFile(str(path), path.name))
        return np.concatenate([model.run(*block) for block in stream])

    return outcome_of(name, content, read)


def table(rng):
    """Whole, it must give its numbers. Edited, it may also be refused."""
    separator = rng.choice([",", ";", "\t", ", ", " ", "|"])
    mark = "." if "," in separator else rng.choice(".,")
    rows = rng.array((2 * rng.integer(1, 4), 3), i8) / 4
    rows[1, 0] = rows[0, 0]  # or a column that only rises would be taken for a clock
    lines = [separator.join(f"{value:g}".replace(".", mark) for value in row) for row in rows]
    lines[:0] = ["My log", "", separator.join("xyz")][rng.integer(0, 3) :]
    if rng.chance(0.2):
        lines = [separator.join(map("{}:{:g}".format, "xyz", row)) for row in rows]
    text, is_whole = rng.choice(["\n", "\r\n"]).join(lines), rng.chance(0.2)
    content = (text if is_whole else edited(rng, text)).encode(rng.choice(["utf-8", "utf-16"]))
    options = {} if is_whole else rng.choice([{}, {}, {"hop": 1}, {"columns": "z,0-1"}])
    shape = (1, 2, 3) if is_whole else rng.choice([(1, 2, 3), (1, 2, 3), (1, 6), (1, 1)])
    steps = _steps("a.csv", content, _echo(shape, f32), **options)
    if is_whole and (steps is REFUSED or not np.array_equal(steps.ravel(), rows.ravel())):
        raise Finding(f"the table was read as {steps}")
    return steps is not REFUSED


def truth_table(rng):
    classes = rng.choice(["012", "abc"])
    lines = [
        rng.choice(",;\t ").join(["file", "class"]),
        *(f"{k}.bin,{classes[k]}" for k in range(3)),
    ]
    text = "\n".join(lines[rng.integer(0, 1) :]).replace(
        ",", rng.choice([",", ";", "\t", " ", ",3,"])
    )

    def read(path):
        for number in range(3):
            path.with_name(f"{number}.bin").touch()
        data = from_table(path.parent, path, None, [])
        numbers, _ = number_classes(data.truth.uses(), rng.choice([None, "abc"]), 3, "class")
        found = data.truth.translated(numbers).ravel().tolist()
        if not (len(data.files) == len(found) > 0 and set(found) <= {0, 1, 2}):
            raise Finding(f"the table was read as {data}")

    return outcome_of("y.csv", edited(rng, text).encode(), read) is not REFUSED


def image(rng):
    try:
        from PIL import Image
    except ImportError:  # under emulation, where a file that is no image must do
        return _steps("a.bin", bytes(rng.integer(1, 2)), _echo((1, 2), i8)) is not REFUSED
    form, stored = rng.choice(_FORMATS), io.BytesIO()
    modes = {"PNG": ("RGBA", "P", "LA", "1", "I;16"), "JPEG": ("RGB", "L", "CMYK")}
    picture = Image.fromarray(rng.array((*rng.shape(2), 3), np.uint8)).convert("L")
    (exif := Image.Exif())[0x0112] = rng.integer(0, 9)
    picture.convert(rng.choice(modes.get(form, ("RGB", "L")))).save(stored, form, exif=exif)
    content = values.damaged(rng, stored.getvalue(), rng.choice((0, 30)))
    shape = rng.choice([(1, 4, 4, 3), (1, 3, 2, 5), (1, 4, 4), (1, 2, 2, 4), (1, 16)])
    with mock.patch("tinykernels._data.images.reader.MAX_IMAGE_PIXELS", 1 << 16):
        how = {"interpolation": rng.choice(["antialias", "bilinear", "nearest"])}
        steps = _steps("a.png", content, _echo(shape, i8), crop=rng.chance(), **how)
    return steps is not REFUSED
