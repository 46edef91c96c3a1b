"""The input files that paths stand for."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from .kinds import HEAD_BYTES, READABLE, has_rows_of_numbers, kind_by_content, kind_by_suffix
from .notes import caution, muted, tell
from .outputs import is_ours
from .regular import open_regular, read_head
from .text import open_text

_LISTS = re.compile(r"(?i)label|classes|class_?names|class_map|truth|metadata|annotation")


class HeldArrays:
    """Stands for a file's content: an array in memory for each of the model's inputs."""

    def __init__(self, arrays: Iterable[Any]) -> None:
        given = list(arrays)
        self.arrays = tuple(map(np.asarray, given))
        self.frame = given[0] if len(given) == 1 and hasattr(given[0], "to_csv") else None

    def is_table(self, keys: Collection[str]) -> bool:
        """Tells whether it is a DataFrame that is read by its columns, as a CSV file would be."""
        return self.frame is not None and (bool(keys) or self.arrays[0].dtype == object)


class ByteWindow(NamedTuple):
    """Says in bytes how steps slide over a raw file, as MLPerf Tiny's y_labels.csv does."""

    length: int
    hop: int


class InputFile(NamedTuple):
    location: str  # a data set has too many files to make a Path of each
    name: str  # short and unique: the path from the folder that all inputs share
    held: HeldArrays | None = None  # if the caller gave arrays in place of a file
    no_inputs: tuple[str, ...] = ()  # the columns or arrays in it that hold something else
    window: ByteWindow | None = None

    @property
    def path(self) -> Path:
        return Path(self.location)

    @property
    def nbytes(self) -> int:
        if self.held:
            return sum(array.nbytes for array in self.held.arrays)
        try:
            return os.stat(self.location).st_size
        except (OSError, ValueError):
            return 0


def find_inputs(
    arguments: Iterable[str | os.PathLike[str]],
    *,
    takes_images: bool = True,
    ignored: Collection[Path] = (),
) -> list[InputFile]:
    # A folder stands for the inputs at any depth in it. Nothing is opened for good.
    found: dict[str, str] = {}
    for argument in map(Path, arguments):
        full = os.path.abspath(argument)
        if not os.path.isdir(argument):
            found.setdefault(full, str(argument))
            continue
        for file in inputs_in(argument, takes_images=takes_images, ignored=ignored):
            found.setdefault(os.path.normpath(os.path.join(full, file.name)), file.location)
    try:
        shared = os.path.join(os.path.commonpath({*map(os.path.dirname, found)} - {""}), "")
    except ValueError:  # there are none, or they are on several drives
        return [InputFile(at, Path(full).as_posix().replace(":", "")) for full, at in found.items()]
    return [InputFile(at, full[len(shared) :].replace(os.sep, "/")) for full, at in found.items()]


def inputs_in(
    folder: Path, *, takes_images: bool, ignored: Collection[Path], is_data_set: bool = False
) -> list[InputFile]:
    """Returns the inputs, named by their paths from the folder. Says what it passes over.

    In a data set, a file in a format that cannot be run is a bad example, not a bystander.
    """
    files = files_in(folder, ignored)
    kinds = [_kind(file) for file in files]
    present = set(kinds)
    others = present.intersection(READABLE) - {"table"}
    are_plots = "audio" in others and not is_data_set
    if are_plots or (not takes_images and (len(others) > 1 or "table" in kinds)):
        others.discard("image")
    stems = {PurePosixPath(file.name).stem for file in files} if "table" in kinds else set()

    def is_input(file: InputFile, kind: str | None) -> bool:
        if kind == "table" and others:
            return (is_data_set or "audio" not in others) and not _is_list(file, stems)
        if kind == "log":
            return not others
        if kind == "binary":
            return is_data_set and not others and not {"table", "log"} & present
        return kind in others or kind in ("table", "locked") or (is_data_set and kind is not None)

    taken = [is_input(file, kind) for file, kind in zip(files, kinds, strict=True)]
    if not any(taken):
        raise ValueError(
            f"{folder}: found no audio, images, tables, .npy, .npz or raw files in the folder"
        )
    if left := [file.name for file, is_taken in zip(files, taken, strict=True) if not is_taken]:
        tell(f"passed over, as no input: {some_of(left)}")
    return [file for file, is_taken in zip(files, taken, strict=True) if is_taken]


def check_beside_inputs(targets: Iterable[Path], arguments: Iterable[Path]) -> None:
    """Protects all that is in a folder of inputs, read or passed over, unless we wrote it."""
    endangered = [target for target in targets if target.is_file() and not is_ours(target)]
    for folder in filter(os.path.isdir, arguments if endangered else ()):
        with muted():
            linked = {os.path.realpath(file.location) for file in files_in(folder)}
        for target in endangered:
            real = target.resolve()
            if real.is_relative_to(folder.resolve()) or str(real) in linked:
                raise ValueError(
                    f"{target}: it is in the input folder {folder}, so it will not be overwritten"
                )


def some_of(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def _kind(file: InputFile) -> str | None:
    """Returns None for what is no data. Only a file whose name says nothing is opened.

    A "log" is a table, and a "binary" file is raw, but neither has the suffix that says so.
    """
    suffix = os.path.splitext(file.name)[1]
    if kind := kind_by_suffix(suffix):
        return kind
    try:
        head = read_head(file.location, HEAD_BYTES)
    except (OSError, ValueError):  # a locked folder is reported like a bad file
        return "locked" if os.path.isdir(file.location) else None
    if (kind := kind_by_content(head, suffix)) == "table":
        return "log" if has_rows_of_numbers(head) else None
    if kind == "raw":
        return "binary" if head else None
    return kind if kind in READABLE else None


def _is_list(table: InputFile, stems: set[str]) -> bool:
    """Tells whether a table tells of the classes or of the other files, rather than holding
    samples.
    """
    try:
        with open_regular(table.location) as file, muted(), open_text(file, HEAD_BYTES) as text:
            head = text.read(HEAD_BYTES)
    except (OSError, ValueError):
        return False
    named = re.findall(r"([^,;\t\r\n\"/\\]+)\.[A-Za-z]\w+\b", head)
    return bool(_LISTS.search(table.path.stem)) or not stems.isdisjoint(named)


def files_in(folder: Path, ignored: Collection[Path] = ()) -> list[InputFile]:
    """Returns all files that are not hidden, by name, a folder's own first.

    Links are followed last, so that a folder with two names is read once, under its own.
    """
    root, unwanted = os.path.realpath(folder), {os.path.realpath(path) for path in ignored}
    found: dict[tuple[str, ...], list[InputFile]] = {}
    seen: set[str] = set()
    waiting: deque[tuple[tuple[str, ...], str]] = deque([((), root)])
    while waiting:
        parts, real = waiting.popleft()
        place, prefix = str(folder.joinpath(*parts)), "".join(f"{part}/" for part in parts)
        if real in seen or (parts and Path(root).is_relative_to(real)):
            tell(f"{place}: not followed, since it leads back to a folder that is read anyway")
            continue
        seen.add(real)
        found[parts] = files = []
        try:
            for entry in _entries(place):
                inner = f"{real.rstrip(os.sep)}{os.sep}{entry.name}"
                if inner in unwanted:
                    continue
                if entry.is_symlink() and os.path.isdir(entry):
                    waiting.append(((*parts, entry.name), os.path.realpath(entry)))
                elif entry.is_dir(follow_symlinks=False):
                    waiting.appendleft(((*parts, entry.name), inner))
                else:
                    location = entry.name if place == os.curdir else entry.path
                    files.append(InputFile(location, prefix + entry.name))
        except OSError:
            files.append(InputFile(place, "/".join(parts) or "."))
    return [file for parts in sorted(found) for file in found[parts]]


def _entries(place: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(place) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.is_symlink() and not os.path.exists(entry) and "." not in entry.name:
                caution(f"{entry.path}: the link leads nowhere")
            elif not is_hidden(entry.name):
                yield entry


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")
