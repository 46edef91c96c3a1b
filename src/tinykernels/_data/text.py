"""Text as editors and spreadsheets save it, and text that is safe to show."""

from __future__ import annotations

import io
import json
import unicodedata
from pathlib import Path
from typing import IO, Any

from .notes import tell

_MAX_BYTES = 16 << 20
_HEAD_BYTES = 1 << 16
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return text_of(file)


def text_of(file: IO[bytes]) -> str:
    """Returns all of a small text file."""
    data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise ValueError(f"expected a text file of at most {_MAX_BYTES >> 20} MB")
    text = open_text(io.BytesIO(data), len(data) + 1).read().rstrip("\x1a\0")
    if "\0" in text:
        raise ValueError("expected text, found binary data")
    return text


def open_text(file: IO[bytes], head_bytes: int = _HEAD_BYTES) -> IO[str]:
    """Returns the file as text, in the encoding that its head shows. UTF-8 is the default."""
    import chardet

    head = file.read(head_bytes)
    file.seek(0)
    shown = chardet.detect(head, max_bytes=head_bytes, include_encodings=_ENCODINGS)["encoding"]
    encoding = shown if shown and shown != "ascii" else "UTF-8"
    if not encoding.upper().startswith("UTF-8"):
        tell(f"read as {encoding} text")
    return io.TextIOWrapper(file, encoding, "replace")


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
    """Returns the same for all spellings of a name, in case, spacing and the form of
    its accents.
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def printable(text: object) -> str:
    """Returns the text with control characters and undecodable bytes as escapes."""
    if (plain := str(text)).isprintable():
        return plain
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in plain)
