"""Data sets in one piece, such as x_test.npy, with a truth for each sample."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..arrays.reader import Archive, StoredArray, doubt_about_order, in_memory, open_npy
from ..errors import FILE_ERRORS, about
from ..folders import HeldArrays, InputFile, some_of
from ..notes import tell
from ..regular import open_regular
from ..setup import Setup
from ..sources import kind_of, kind_of_input
from ..spelling import given
from ..tables.headings import names_class
from .dataset import AnswerShape, Dataset, Truth, by_window
from .lists import of_array, whole

_SPLITS = {
    word: split
    for split, words in {
        "test": "testing",
        "train": "training",
        "val": "valid validation dev",
    }.items()
    for word in (split, *words.split())
}


def from_samples(
    setup: Setup, file: InputFile, truth: Truth, source: str, answer: AnswerShape
) -> Dataset:
    """Finds out by the array's first axis whether a truth is for a step, a row or many steps."""
    count, port = len(truth.values), setup.graph.inputs[0]
    by_step = Dataset(source, [file], truth, [count])
    with about(file.location), _opened(file, setup) as arrays:
        size = math.prod(arrays[0].shape) if arrays else 0
        if not size or not port.size or size == count * port.size:
            return by_step
        if arrays[0].shape[:1] != (count,):
            if not setup.reading.hop and not size % port.size:
                samples = size // port.size
                hint = "; if its first row is a heading, give that a name" * (count == samples + 1)
                raise ValueError(f"it has {samples:,} samples, but {source} has {count:,}{hint}")
            return by_step
        if (sample := size // count) * math.prod(port.shape[:1]) == port.size:  # of a batch
            return by_step
        if sample < port.size and not port.size % sample:
            length = port.size // sample
            truth, spans = by_window(truth, length, setup.reading.hop or length, answer)
            return Dataset(source, [file], truth, [len(spans)], spans)
        return Dataset(source, _each_sample(file, arrays), truth)


@contextlib.contextmanager
def _opened(file: InputFile, setup: Setup) -> Iterator[list[StoredArray]]:
    """Yields the file's arrays, or none for another kind of file."""
    if file.held:
        yield (
            []
            if file.held.is_table(setup.reading.columns)
            else list(map(in_memory, file.held.arrays))
        )
        return
    kind = kind_of_input(file)
    with open_regular(file.location) as stored:
        if kind == "npz":
            archive, ports = Archive(stored, file.no_inputs), setup.graph.inputs
            if "arr_1" in archive.names and (doubt := doubt_about_order(ports)):
                raise ValueError(doubt)
            yield archive.inputs(ports)
        else:
            yield [open_npy(stored)] if kind == "npy" else []


def _each_sample(file: InputFile, arrays: Sequence[StoredArray]) -> list[InputFile]:
    """Returns samples that take several steps, such as recordings, each as a file of its own."""
    wholes = file.held.arrays if file.held else list(map(whole, arrays))
    if len({array.shape[:1] for array in wholes}) > 1:
        raise ValueError("the inputs must have equally many samples")
    return [
        InputFile(f"{file.location}, sample {number}", f"sample_{number}", HeldArrays(sample))
        for number, sample in enumerate(zip(*wholes, strict=True))
    ]


def from_archive(setup: Setup, file: InputFile, wanted: str | None, answer: AnswerShape) -> Dataset:
    """Takes an .npz file that holds the truth too, in the array `wanted` or by its name."""
    with about(file.location), open_regular(file.location) as stored:
        archive = Archive(stored)
        name = wanted or _truth_among(archive.names, len(setup.graph.inputs))
        if name not in archive.names:
            raise ValueError(f"it has no array {name!r}, but {some_of(archive.names, 8)}")
        truth = of_array(whole(archive.open(name, takes_text=True)))
        others = [other for other in archive.names if other != name]
        inputs = [other for other in others if _split_of(other) == _split_of(name)] or others
        inputs = [other for other in inputs if not _names_truth(other)] or inputs
        if len(setup.graph.inputs) == 1:
            inputs = [other for other in inputs if "x" in _words(other)] or inputs
        tell(f"the truth is its array {name!r}")
    file = file._replace(no_inputs=tuple(other for other in archive.names if other not in inputs))
    return from_samples(setup, file, truth, f"its array {name!r}", answer)


def holds_truth(paths: Sequence[Path], inputs: int) -> bool:
    """Tells whether the data is one .npz file, with an array that is named like a truth."""
    if len(paths) != 1 or kind_of(paths[0]) != "npz":
        return False
    with contextlib.suppress(*FILE_ERRORS), open_regular(paths[0]) as stored:
        names = Archive(stored).names
        return len(names) > inputs and any(map(_names_truth, names))
    return False


def _words(name: str) -> list[str]:
    """Splits y_test, yTest and ytest alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[xyXY])(?=test|train|val)", " ", name)
    return re.split(r"[-_ ]+", spaced.lower())


def _names_truth(name: str) -> bool:
    bare = " ".join(word for word in _words(name) if word not in _SPLITS)
    return bare in ("y", "ys", "y true", "targets") or names_class(bare)


def _split_of(name: str) -> str | None:
    return next(filter(None, map(_SPLITS.get, _words(name))), None)


def _truth_among(names: list[str], inputs: int) -> str:
    if names == [f"arr_{k}" for k in range(inputs + 1)]:  # as np.savez(file, x, y) calls them
        return names[-1]
    fitting = [name for name in names if _names_truth(name)]
    fitting = [name for name in fitting if _split_of(name) == "test"] or fitting
    if len(fitting) != 1:
        raise ValueError(
            f"cannot tell which of {some_of(fitting or names, 8)} is the truth; "
            f"name it with {given('truth_column')}, or pass {given('truth')}"
        )
    return fitting[0]
