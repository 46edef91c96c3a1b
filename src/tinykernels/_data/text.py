"""Text as editors and spreadsheets save it, and text that is safe to show."""

from __future__ import annotations

import io
import json
import math
import re
import unicodedata
from pathlib import Path
from typing import IO, Any

from .notes import tell

_PADDING = re.compile(r"\n\0+\Z")  # of a logger that reserves its file's space beforehand
_MAX_BYTES = 16 << 20
_ENCODINGS = {  # the likeliest first, since a few labels may fit several
    "utf_32": "UTF-32",
    "utf_16": "UTF-16",
    "utf_8": "UTF-8",
    "cp1252": "Windows-1252",
    "latin_1": "Latin-1",  # takes any byte, so that the numbers in any code page can be read
    "utf_16_le": "UTF-16",
}


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return text_of(file)


def text_of(file: IO[bytes]) -> str:
    data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise ValueError(f"expected a text file of at most {_MAX_BYTES >> 20} MB")
    with open_text(io.BytesIO(data), len(data)) as text:
        return text.read().rstrip("\x1a\0")


def open_text(file: IO[bytes], judged_bytes: int = 1 << 16) -> IO[str]:
    """The encoding is inferred from the first bytes. Lines end in \\n, whatever the file has."""
    import charset_normalizer

    data = file.read(judged_bytes + 1)
    if len(data) > judged_bytes:  # the cut must not fall inside a character
        data = data[:judged_bytes] if b"\0" in data else data.rstrip(bytes(range(128, 256)))
    readings = charset_normalizer.from_bytes(data, threshold=math.inf, cp_isolation=[*_ENCODINGS])
    found = {each.encoding for each in readings if "\0" not in _PADDING.sub("", str(each))}
    if (encoding := next((name for name in _ENCODINGS if name in found), None)) is None:
        raise ValueError("expected text, found binary data")
    if encoding != "utf_8":
        tell(f"read as {_ENCODINGS[encoding]} text")
    file.seek(0)
    return io.TextIOWrapper(file, "utf_8_sig" if encoding == "utf_8" else encoding, "replace")


def parse_json(text: str) -> Any:
    if not text.strip():
        raise ValueError("the file is empty")
    try:
        return json.loads(text, object_pairs_hook=_without_conflicts)
    except json.JSONDecodeError as error:
        found = text[error.pos :][:20]
        raise ValueError(
            f"not valid JSON at line {error.lineno}, where {found!r} starts: {error.msg}"
        ) from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) is not value and fields[key] != value:
            raise ValueError(f'"{key}" is given twice, as {fields[key]!r} and {value!r}')
    return fields


def folded(name: str) -> str:
    """The same for all spellings of a name, in case, spacing and the form of its accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def printable(text: object) -> str:
    """With control characters and undecodable bytes written as escapes."""
    if (plain := str(text)).isprintable():
        return plain
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in plain)
