"""The comparison with tensors that a board printed, or that `run` saved."""

from __future__ import annotations

import copy
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..._data.arrays.reader import Archive, Block, StoredArray, in_memory, open_npy, open_raw
from ..._data.notes import tell
from ..._data.regular import open_regular
from ..._data.sources import kind_of
from ..._data.spelling import given
from ..._data.text import open_text, printable
from ..._engine.graph import Array, Graph, Tensor
from ..._engine.graph.signatures import signature_keys
from ..._engine.limits import MAX_HELD_BYTES, MAX_LOG_BYTES
from ..._engine.runtime.arguments import as_tuple
from ..._model import Model
from ..c_header import parse_header, parse_literals
from ..trace import TensorPlace, Tracer, chosen_places, each_step, places
from .causes import causes
from .log import HEX, KEY, Interpretation, read_log
from .report import Difference, Evidence, Finding
from .runtimes import compare_step

# A file, the only output, a tuple of all outputs, or arrays by their keys.
DumpSource = str | os.PathLike[str] | Array | tuple[Array, ...] | Mapping[str, Array]

_MOST_ADVISED = 8  # keys in a message


@dataclass
class _Gap:
    """Counts the steps for which a dump lacks a key."""

    first: int
    steps: int = 0


def _is_defined(place: TensorPlace, tracer: Tracer) -> bool:
    """Tells whether the tensor had any value that a board could print in the last step."""
    undefined = tracer.masks.get(place.tensor)
    return place.tensor.size > 0 and (undefined is None or not undefined.all())


class _Rows(Mapping[int, Array]):
    """The steps of an array, without an object for each."""

    def __init__(self, rows: Array) -> None:
        self._rows = rows

    def __getitem__(self, step: int) -> Array:
        if not 0 <= step < len(self._rows):
            raise KeyError(step)
        return self._rows[step, ...]

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self._rows)))

    def __len__(self) -> int:
        return len(self._rows)

    def has_bytes_of(self, other: _Rows) -> bool:
        return self is other or self._rows.tobytes() == other._rows.tobytes()


class Dump:
    """Holds tensors by key and step.

    To pass, it needs every output at every step, or else the keys in `only`. Any other tensor may
    be left out at any step.
    """

    def __init__(self, source: DumpSource, graph: Graph, only: Sequence[str] = ()) -> None:
        self._graph, self._places = graph, places(graph)
        self._required = chosen_places(graph, only)
        self._compared = self._required if only else self._places
        self._values: dict[str, Mapping[int, Array]] = {}
        self._forms: dict[str, str] = {}  # in which a log has them
        self._other_readings: dict[str, Interpretation] = {}  # where that is ambiguous
        self._held_bytes = 0
        if isinstance(source, str | os.PathLike):
            self._read_file(Path(source))
        else:
            self._take_arrays(source)
        if all(key.startswith("input") for key in self._values):
            raise ValueError(
                "found no output_N or tensor_N in it; a log has lines like 'tk 0 output_0 7f80'"
            )
        self.steps = max(
            len(values) if isinstance(values, _Rows) else 1 + max(values)
            for values in self._values.values()
        )

    def _take_arrays(self, source: Array | tuple[Array, ...] | Mapping[str, Array]) -> None:
        if not isinstance(source, Mapping):
            outputs = as_tuple(source)
            source = {f"output_{position}": array for position, array in enumerate(outputs)}
        arrays = {name: in_memory(np.asarray(array)) for name, array in source.items()}
        self._add_named(arrays, arrays.__getitem__)

    def _read_file(self, path: Path) -> None:
        kind, suffix, graph = kind_of(path), path.suffix.lower(), self._graph
        with open_regular(path) as file:
            nbytes = path.stat().st_size
            if kind == "npz":
                archive = Archive(file)
                self._add_named(archive.names, archive.open)
            elif kind == "npy":
                self._add_stored("output_0", open_npy(file))
            elif suffix in (".bin", ".raw", ".dat"):
                records = self._held(open_raw(file, nbytes, graph.outputs))
                for position, name in enumerate(records.dtype.names or ()):
                    self._add_all(f"output_{position}", records[name])
            elif nbytes > MAX_LOG_BYTES:
                raise ValueError(f"a log or header is past the limit of {MAX_LOG_BYTES:,} bytes")
            elif suffix == ".h":
                with open_text(file) as text:
                    self._read_header(text.read())
            else:
                self._read_log(file.read())

    def _tensor(self, key: str) -> Tensor:
        if key not in self._places:
            raise ValueError(f"the model has no {key} that a node computes or a caller sets")
        return self._places[key].tensor

    def _add_all(self, key: str, array: Array) -> None:
        tensor = self._tensor(key)
        if not array.size or not tensor.size or array.size % tensor.size:
            raise ValueError(f"{key} has {array.size} values, which are not steps of {tensor}")
        rows = _Rows(array.reshape(-1, *tensor.shape))
        earlier = self._values.setdefault(key, rows)
        if isinstance(earlier, _Rows) and not earlier.has_bytes_of(rows):
            raise ValueError(f"it holds {key} under two names, with different values")

    def _add_stored(self, key: str, stored: StoredArray) -> None:
        stored.steps_for(self._tensor(key))
        self._add_all(key, self._held(stored))

    def _held(self, stored: StoredArray) -> Array:
        self._held_bytes += stored.nbytes
        if self._held_bytes > MAX_HELD_BYTES:
            raise ValueError(f"its arrays are past the limit of {MAX_HELD_BYTES:,} bytes")
        return stored.whole()

    def _add_named(self, names: Iterable[str], opened: Callable[[str], StoredArray]) -> None:
        by_name = {place.tensor.name: key for key, place in self._places.items()}
        by_name |= {printable(name): key for key, name in signature_keys(self._graph).items()}
        for name in names:
            if re.fullmatch(KEY, name) or name in by_name:
                key = name if name in self._places else by_name.get(name, name)
                self._add_stored(key, opened(name))
            elif not name.endswith("_defined"):
                raise ValueError(f"{name!r} is not input_N, output_N, tensor_N or a tensor's name")

    def _read_header(self, text: str) -> None:
        for key, literals in parse_header(text).items():
            self._add_all(key, parse_literals(literals, self._tensor(key).dtype))

    def _read_log(self, content: bytes) -> None:
        for key, (likeliest, *others) in read_log(content, self._tensor).items():
            self._values[key] = likeliest.steps
            if other := next((each for each in others if each.data != likeliest.data), None):
                self._other_readings[key] = other
            self._forms[key] = likeliest.form

    def __iter__(self) -> Iterator[Block]:
        """Yields the inputs that the dump holds."""
        for step in range(self.steps):
            keys = [f"input_{position}" for position in range(len(self._graph.inputs))]
            if missing := [key for key in keys if step not in self._values.get(key, {})]:
                raise ValueError(
                    f"the dump has no {missing[0]} for step {step}; give the board's input too"
                )
            yield tuple(self._values[key][step][None] for key in keys)

    def compare(self, model: Model, stream: Iterable[Block], tolerance: float) -> Finding:
        # `stream` is read again if something differs.
        report, forms = self._compare(Tracer(model), stream, tolerance), self._forms
        if not report.is_equal and self._other_readings:
            other = copy.copy(self)
            other._values = self._values | {k: r.steps for k, r in self._other_readings.items()}
            again = other._attempt(Tracer(model), other if stream is self else stream, tolerance)
            if again is not None and again.differing_steps < report.differing_steps:
                report, forms = again, forms | {k: r.form for k, r in self._other_readings.items()}
        for key, form in forms.items():
            if form != HEX or key in self._other_readings:
                tell(f"{key} in the log was read as {form}")
        attempt = functools.partial(self._attempt, tolerance=tolerance)
        report.hints += causes(model, stream, report, attempt)
        return report

    def _attempt(self, tracer: Tracer, stream: Iterable[Block], tolerance: float) -> Finding | None:
        try:
            return self._compare(tracer, stream, tolerance)
        except ValueError:
            return None

    def _compare(self, tracer: Tracer, stream: Iterable[Block], tolerance: float) -> Finding:
        present = {key: place for key, place in self._compared.items() if key in self._values}
        results = {key: place for key, place in present.items() if not key.startswith("input")}
        outputs = {key: place for key, place in results.items() if key.startswith("output")}
        report, evidence = Finding("the dump", list(present), tolerance), Evidence()
        gaps: dict[str, _Gap] = {}
        for step, inputs in enumerate(each_step(stream)):
            tracer.step(inputs)
            found: list[Difference] = []
            shown: set[Tensor] = set()
            for key, place in present.items():
                if (theirs := self._values[key].get(step)) is None:
                    continue
                shown.add(place.tensor)
                mask = tracer.masks.get(place.tensor)
                report.ignored_values += 0 if mask is None else int(mask.sum())
                if key in (outputs or results):
                    ours = tracer.value(place)[None]
                    report.measure(ours[0, ...], theirs, mask)
                    evidence.add(
                        place.tensor, ours, theirs[None], mask if mask is None else mask[None]
                    )
                if difference := compare_step(step, tracer, {place: theirs}, tolerance):
                    found.append(difference)
                    if key in outputs:
                        report.first_output = report.first_output or difference
            report.first = report.first or next(iter(found), None)
            report.steps += 1
            report.differing_steps += bool(found)
            for key, place in self._required.items():
                if place.tensor not in shown and _is_defined(place, tracer):
                    gaps.setdefault(key, _Gap(step)).steps += 1

        if problem := self._shortfall(report.steps, gaps):
            if report.is_equal:
                raise ValueError(problem)
            report.warnings.append(problem)
        evidence.judge(report)
        self._doubt_the_node(report)
        return report

    def _shortfall(self, steps: int, gaps: Mapping[str, _Gap]) -> str | None:
        """Says why the dump cannot pass, however equal the values that it has."""
        if not gaps:
            too_long = f"the input has {steps} steps, but the dump has {self.steps}"
            return too_long if self.steps > steps else None
        key, gap = min(gaps.items(), key=lambda item: item[1].first)
        problem = (
            f"the input has {steps} steps, but the dump lacks {key} for {gap.steps}, "
            f"first for step {gap.first}"
        )
        if (gap.steps, gap.first) == (1, 0) and self.steps > steps:
            return f"{problem}; it seems to count from 1, but steps count from 0"
        whole = [
            key
            for key in self._compared
            if not key.startswith("input") and len(self._values.get(key, ())) >= steps
        ]
        if whole:
            return (
                f"{problem}; to compare less, pass {given('only', ','.join(whole[:_MOST_ADVISED]))}"
            )
        return problem

    def _doubt_the_node(self, report: Finding) -> None:
        # A node is to blame only if the dump shows that all its inputs were right.
        if (first := report.first) is None or first.place.node is None:
            return
        shown = {self._places[k].tensor for k in report.compared if first.step in self._values[k]}
        computed = {place.tensor for place in self._places.values() if place.node is not None}
        if not computed.difference(shown).intersection(self._graph.nodes[first.place.node].inputs):
            return
        if any(key.startswith("tensor") for key in report.compared):
            report.hints.append(
                "the dump lacks that node's inputs, so an earlier one may be to blame"
            )
            return
        report.first = report.first_output = replace(
            first, place=first.place._replace(node=None, op=None)
        )
        report.hints.append(
            "the dump has only outputs, so verify cannot name the node; "
            "print the inner tensors too, as tensor_N"
        )
