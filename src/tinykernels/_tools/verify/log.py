"""The tensors in a board's serial log, in the forms in which people print them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..._data.tables.numerals import exact_values
from ..._engine.graph import Array, Tensor
from ..._engine.runtime import affine

KEY = r"(?:input|output|tensor)_\d+"
Steps = dict[int, Array]

_HEAD = re.compile(rf"tk\s++(\d{{1,20}}+)[\s:,]++({KEY})\b[ \t]*+[:=]?", re.I)
# The letters before it may be hex digits of the line above, but "gtk 3" is no line of ours.
_ANY_HEAD = re.compile(r"(?<![g-z_])tk\s++\d{1,20}+[\s:,]++(\S{1,40})", re.I)
# Colours and cursor movements, also as monitors show them that lack the escape character.
_ESCAPE = re.compile(
    rb"(?:\x1b|\^\[|\xe2\x90\x9b)(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+\a?|[ -/]*+[0-~])"
    rb"|\[[\d;]*+[mK]"
)
_WHOLE_LINES = re.compile(rb".{1,65536}+[^\n]*+\n?", re.S)
_SEPARATORS = str.maketrans(",;[]{}()\ufffd\b", " " * 10)
_WORD = re.compile(r"\S++")
_LONG_ENTRY = 1 << 20  # characters
_EXACT_DIGITS = {2: 5, 4: 9, 8: 17}  # by the bytes of a float


class Interpretation(NamedTuple):
    """One way to understand what a log has for a tensor."""

    form: str
    steps: Steps

    @property
    def data(self) -> bytes:
        return b"".join(values.tobytes() for values in self.steps.values())


class _Printed(NamedTuple):
    line: int
    texts: list[str]  # a list of words would take many times the memory

    @property
    def words(self) -> list[str]:
        return " ".join(self.texts).split()

    @property
    def word_count(self) -> int:
        return sum(1 for text in self.texts for _ in _WORD.finditer(text))


def read_log(content: bytes, tensor_of: Callable[[str], Tensor]) -> dict[str, list[Interpretation]]:
    """Returns the readings that fit each key, the likeliest first.

    "12 34" may be hex or decimal.
    """
    if printed := _keyed_lines(_lines(content)):
        return {key: _readings(key, tensor_of(key), steps) for key, steps in printed.items()}
    return _plain_lists(_lines(content), tensor_of("output_0"))


def has_keyed_lines(content: bytes) -> bool:
    return any(map(_HEAD.search, _lines(content)))


def _lines(content: bytes) -> Iterator[str]:
    # Only ASCII counts, so UTF-16 and the noise of a booting board need no decoding.
    for part in _WHOLE_LINES.finditer(_ESCAPE.sub(b"", content.replace(b"\0", b""))):
        for line in part[0].splitlines():
            yield line.decode("ascii", "replace")


def _keyed_lines(lines: Iterable[str]) -> dict[str, dict[int, _Printed]]:
    """Lines with the same step and key continue each other."""
    printed: dict[str, dict[int, _Printed]] = defaultdict(dict)
    for number, line in enumerate(lines, 1):
        parts = _HEAD.split(line)
        if stray := next(filter(None, map(_ANY_HEAD.search, parts[::3])), None):
            raise ValueError(
                f"line {number} has the key {stray[1]!r}; expected input_N, output_N or tensor_N"
            )
        for step, key, values in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            entry = printed[key.lower()].setdefault(int(step), _Printed(number, []))
            entry.texts.append(values.translate(_SEPARATORS))
    return printed


def _plain_lists(lines: Iterable[str], output: Tensor) -> dict[str, list[Interpretation]]:
    """Finds the lines of a log without keys that have one label and the output's
    count of numbers.
    """
    groups: dict[str, list[_Printed]] = defaultdict(list)
    for number, line in enumerate(lines, 1):
        words = re.sub("[:=>]", r"\g<0> ", line).translate(_SEPARATORS).split()
        count = len(list(takewhile(_is_number, reversed(words))))
        if count:
            label = re.sub(r"\d+", "N", " ".join(words[:-count]))
            groups[label].append(_Printed(number, [" ".join(words[-count:])]))
    fitting = [
        label for label, group in groups.items() if any(p.word_count == output.size for p in group)
    ]
    fitting = [label for label in fitting if "out" in label.lower()] or fitting
    if len(fitting) > 1:
        raise ValueError(
            f"the lines that start with any of {fitting[:6]} could hold {output}; "
            "start the right ones as in 'tk 0 output_0'"
        )
    if not fitting:
        return {}
    steps = dict(enumerate(groups[fitting[0]]))
    reading = _read(_DECIMAL, "output_0", output, steps)
    form = f"{reading.form}, from the {len(steps)} lines like line {steps[0].line}"
    return {"output_0": [Interpretation(form, reading.steps)]}


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


class _WrongSize(ValueError):
    """The words are of the form that was tried, and only their number is wrong."""


def _hex_pairs(words: list[str], tensor: Tensor) -> Array:
    try:
        return _from_bytes(bytes.fromhex(" ".join(words)), tensor)
    except _WrongSize:
        raise
    except ValueError:
        raise ValueError("expected pairs of hex digits, or a list of numbers") from None


def _hex_numbers(words: list[str], tensor: Tensor) -> Array:
    """Reads bytes or whole values, with or without "0x".

    `%x` widens a negative int8 to ffffff80.
    """
    numbers = [int(word, 16) for word in words]
    width = tensor.dtype.itemsize if len(numbers) == tensor.size else 1
    low = -1 << 8 * width - 1
    if not all(0 <= n < 1 << 8 * width or low <= n - (1 << 32) < 0 for n in numbers):
        raise ValueError("a number is too large")
    data = b"".join((n % (1 << 8 * width)).to_bytes(width, "little") for n in numbers)
    return _from_bytes(data, tensor)


def _from_bytes(data: bytes, tensor: Tensor) -> Array:
    if len(data) != tensor.nbytes:
        raise _WrongSize(f"{len(data)} bytes", f"takes {tensor.nbytes}")
    return np.frombuffer(data, tensor.dtype.newbyteorder("<")).astype(tensor.dtype)


def _decimals(words: list[str], tensor: Tensor) -> Array:
    return _counted(exact_values(words, tensor.dtype), tensor)


def _reals(words: list[str], tensor: Tensor) -> Array:
    if not tensor.scale or tensor.dtype.kind not in "iu":
        raise ValueError("it is not quantized")
    values = np.array(list(map(float, words)))
    return _counted(affine.quantize(values, tensor.dtype, tensor.scale, tensor.zero_point), tensor)


def _counted(values: Array, tensor: Tensor) -> Array:
    if values.size != tensor.size:
        raise _WrongSize(f"{values.size} values", f"has {tensor.size}")
    return values


HEX, _DECIMAL = "hex", "decimal numbers"
_REAL = "real values, and quantized again"
_PARSERS = {HEX: _hex_pairs, _DECIMAL: _decimals, "hex numbers": _hex_numbers, _REAL: _reals}


def _readings(key: str, tensor: Tensor, printed: Mapping[int, _Printed]) -> list[Interpretation]:
    for step, entry in printed.items():
        # As when a board never counts its steps. No form has more words than bytes.
        if sum(map(len, entry.texts)) > _LONG_ENTRY and (count := entry.word_count) > tensor.nbytes:
            raise _misfit(key, tensor, step, f"{count} words", f"takes {tensor.nbytes} bytes")
    readings, errors = [], []
    for form in list(_PARSERS)[:-1]:
        try:
            readings.append(_read(form, key, tensor, printed))
        except ValueError as error:
            errors.append(error)
        if readings and any(len(word) > 32 for word in _words(printed)):
            break  # no number is that long
    if not readings:
        raise _most_telling(errors, printed)
    return readings


def _most_telling(errors: list[ValueError], printed: Mapping[int, _Printed]) -> ValueError:
    """Returns the error of the form that the words look like."""
    has_lists = sum(len(entry.words) for entry in printed.values()) > len(printed)
    if has_lists and all(len(word) < 32 and _is_number(word) for word in _words(printed)):
        return errors[1]
    return errors[2] if next(_words(printed), "").lower().startswith("0x") else errors[0]


def _misfit(key: str, tensor: Tensor, step: int, found: str, wanted: str) -> ValueError:
    return ValueError(
        f"{key} has {found} at step {step}, but {tensor} {wanted}; "
        "is the log cut short, or of more than one run?"
    )


def _words(printed: Mapping[int, _Printed]) -> Iterator[str]:
    return (word for entry in printed.values() for word in entry.words)


def _read(form: str, key: str, tensor: Tensor, printed: Mapping[int, _Printed]) -> Interpretation:
    texts = (text for entry in printed.values() for text in entry.texts)
    if form == _DECIMAL and tensor.dtype.kind != "f" and any("." in text for text in texts):
        form = _REAL
    steps = {}
    for step, entry in printed.items():
        try:
            steps[step] = _PARSERS[form](entry.words, tensor).reshape(tensor.shape)
        except _WrongSize as error:
            raise _misfit(key, tensor, step, *error.args) from None
        except ValueError as error:
            raise ValueError(f"line {entry.line}: {error}") from None
    if form == _DECIMAL and tensor.dtype.kind == "f":
        digits = max(len(re.sub(r"(?i)e.*|\D", "", word).lstrip("0")) for word in _words(printed))
        if digits < (needed := _EXACT_DIGITS[tensor.dtype.itemsize]):
            form += f" of up to {digits} digits, where every bit may take {needed}"
    return Interpretation(form, steps)
