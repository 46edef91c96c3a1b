"""Finds a model in C or C++ source, which is all that many firmware projects keep of it."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from ..errors import ModelError
from .files import read_file
from .schema import IDENTIFIER

# No pattern backtracks, so the time is linear in the source.
_STRING = rb'"(?:[^"\\\n]|\\.)*+"?'
_CHARACTER = rb"'(?:[^'\\\n]|\\.[0-9a-fA-F]{0,2})'"
_COMMENT = rb"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_LEXEME = re.compile(b"|".join([_COMMENT, _STRING, _CHARACTER]), re.S)
_LIST = re.compile(rb"(?:\{|\A)((?:[^{},]*+,){7}[^{}]*+)(\}|\Z)")  # `xxd -i <file` has no braces
_STRINGS = re.compile(rb"=\s*+\{?\s*+((?:" + _STRING + rb"\s*+)++)", re.S)
_NUMBER = re.compile(rb"(?:\([\w ]*+\))?\s*+([-+]?)\s*+(?:0([0-7]++)|(\w+?)[ul]{0,3})", re.I)
_NAME = re.compile(rb"\b(\w++)\s*+(?:\[|=)")
_EMBEDDED = re.compile(rb'(?i)(?:incbin|#\s*+embed)[^"\n]{0,200}+"([^"\n]{1,400}?\.tflite)\\?"')
_DECLARATION = re.compile(rb"extern [\w ]{0,80}?(?:char|int8_t|byte) ++(\w++)\s*+\[")
_BINARY = re.compile(rb"[\x01-\x08]")
_CHUNK_BYTES = 1 << 20  # bounds the memory that the literals take


def model_in_source(content: bytes, folder: str | None) -> bytes:
    if _BINARY.search(content, 0, 256):
        return content
    # Only ASCII counts, so the UTF-16 that PowerShell makes of xxd's output needs no decoding.
    text = content.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    code = _LEXEME.sub(_without_comment, text)
    models: dict[bytes, str] = {}
    for start, model in (*_listed_models(code), *_quoted_models(code)):
        names = _NAME.findall(code[max(start - 200, 0) : start + 1].rpartition(b";")[2])
        models.setdefault(model, names[0].decode() if names else "one without a name")
    if len(models) > 1:
        named = ", ".join(list(models.values())[:8])
        raise ModelError(f"the source holds {len(models)} models ({named}); give each its own file")
    beside = None if folder is None else Path(folder)
    return next(iter(models), None) or _model_elsewhere(code, beside) or content


def _without_comment(lexeme: re.Match[bytes]) -> bytes:
    """Lines keep their numbers, and characters become numbers."""
    text = lexeme[0]
    if text.startswith(b"'"):
        return b"%d" % ord(_unescaped(text[1:-1])[:1] or b"?")
    return text if text.startswith(b'"') else b" " + b"\n" * text.count(b"\n")


def _unescaped(text: bytes) -> bytes:
    """Python's escapes are C's but for `\\?`, and for hex escapes of one digit."""

    def byte(escape: re.Match[bytes]) -> bytes:
        digits, octal, other = escape.groups()
        if digits or octal:
            return bytes([(int(digits, 16) if digits else int(octal, 8)) & 255])
        return codecs.escape_decode(escape[0])[0] if other in b"abfnrtv\n" else other

    return re.sub(rb"(?s)\\(?:x([0-9a-fA-F]{1,2})|([0-7]{1,3})|(.))", byte, text)


class _Bytes(dict[bytes, int]):
    """The value of each way to write a byte. Raises ValueError with the literal."""

    def __missing__(self, literal: bytes) -> int:
        number = _NUMBER.fullmatch(literal.strip(b" \t\r\n\\")[:64])
        try:
            value = int(number[1] + (b"0o" + number[2] if number[2] else number[3]), 0)  # type: ignore[index]
        except (TypeError, ValueError):
            raise ValueError(literal) from None
        if not -128 <= value <= 255:
            raise ValueError(literal)
        self[literal] = value & 255
        return value & 255


def _listed_models(code: bytes) -> Iterator[tuple[int, bytes]]:
    values = _Bytes()
    for found in _LIST.finditer(code):
        start, body = found.start(1), found[1].rstrip(b" \t\r\n\\\x1a").removesuffix(b",")
        try:
            if bytes(map(values.__getitem__, body.split(b",", 8)[4:8])) != IDENTIFIER:
                continue
        except ValueError:
            continue
        if code[found.start()] == ord("{") and not found[2]:
            raise ModelError("the C array is cut short: it has no closing brace")
        model = bytearray()
        try:
            for literals in _chunks(body):
                model.extend(map(values.__getitem__, literals))
        except ValueError as error:
            raise _bad_literal(code, start, body, error.args[0]) from None
        yield start, bytes(model)


def _chunks(body: bytes) -> Iterator[list[bytes]]:
    start = 0
    while (end := body.find(b",", start + _CHUNK_BYTES)) >= 0:
        yield body[start:end].split(b",")
        start = end + 1
    yield body[start:].split(b",")


def _bad_literal(code: bytes, start: int, body: bytes, literal: bytes) -> ModelError:
    at = (b"," + body + b",").find(b"," + literal + b",") + len(literal) - len(literal.lstrip())
    line = 1 + code.count(b"\n", 0, start + at)
    found = b" ".join(literal[:200].split())[:40].decode("ascii", "replace")
    return ModelError(f"line {line} of the C array: expected a byte, found {found!r}")


def _quoted_models(code: bytes) -> Iterator[tuple[int, bytes]]:
    for found in _STRINGS.finditer(code):
        pieces = re.findall(_STRING, found[1], re.S)
        if (model := b"".join(_unescaped(piece[1:-1]) for piece in pieces))[4:8] == IDENTIFIER:
            yield found.start(), model


def _model_elsewhere(code: bytes, folder: Path | None) -> bytes | None:
    """Raises the right error for source that names a model and lacks its bytes."""
    if embedded := _EMBEDDED.search(code):
        name = PureWindowsPath(embedded[1].decode("utf-8", "replace")).name
        if folder is None or not (folder / name).is_file():
            raise ModelError(f"the source embeds the file {name!r}; give that file")
        return read_file(folder / name)
    if re.search(rb"\btensor_data\d", code) and b"tensorData" in code:
        raise ModelError(
            "this is code from Edge Impulse's EON Compiler, which holds no .tflite model; "
            "deploy again with the TensorFlow Lite engine, or download the .tflite file"
        )
    if declared := _DECLARATION.search(code):
        raise ModelError(
            f"the source only declares {declared[1].decode()}; "
            "give the .c, .cc or .cpp file that holds its bytes"
        )
    return None
