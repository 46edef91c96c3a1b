"""The comparison with TFLM or LiteRT, which run in a child process."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..._data.arrays.reader import Block, rebatched, rows_per_block
from ..._data.spelling import named
from ..._engine.graph import Array
from ..._engine.runtime.arguments import as_tuple
from ..._engine.tflite import with_outputs
from ..._model import Model, content_of, multiply_adds_of, network_of
from ..peers import calls as peers
from ..peers.child import Child, ChildError
from ..trace import TensorPlace, Tracer, chosen_places, each_step, fresh_copy, places
from ..unwritten import Unwritten
from .report import Difference, Evidence, Finding, differing

_MULTIPLY_ADDS_PER_CALL = 1 << 30  # keeps each call to the child short
_ARENA_BYTES = 512 << 20  # for all tensors at once; pages that are never touched cost nothing

_loaded: list[peers.Call] = []  # in the child


def _load(peer: str, content: bytes, count: int) -> None:
    _loaded.clear()
    is_tflm = peer == "tflm"
    _loaded.append(
        peers.tflm(content, count, _ARENA_BYTES) if is_tflm else peers.litert(content, count)
    )


def _run(block: Block) -> list[Array]:
    steps = [as_tuple(_loaded[0](*map(np.array, inputs))) for inputs in each_step([block])]
    return [np.stack(arrays) for arrays in zip(*steps, strict=True)]


class Runtime:
    """Compares streams, each from fresh state. Raises ChildError, or ValueError."""

    def __init__(
        self, model: Model, peer: str, child: Child, tolerance: float, only: Sequence[str] = ()
    ) -> None:
        peers.require(peer)
        self._model, self._peer, self._child = model, peer, child
        self._tolerance = tolerance
        self._content = content_of(model)
        graph = network_of(model).graphs[0]
        every, self._compared = places(graph), chosen_places(graph, only)
        if inner := [key for key in self._compared if not key.startswith("output")]:
            raise ValueError(
                f"{named('only')}: against a runtime it takes outputs, found {inner[0]}"
            )
        self._outputs = [place for key, place in every.items() if key.startswith("output")]
        self._inner = [place for key, place in every.items() if key.startswith("tensor")]
        macs = multiply_adds_of(model)
        self._most_rows = max(_MULTIPLY_ADDS_PER_CALL // max(macs, 1), 1)

    def compare(self, stream: Iterable[Block]) -> Finding:
        # `stream` is read once more if the outputs differ.
        report = Finding(peers.TITLES[self._peer], list(self._compared), self._tolerance)
        evidence, wanted = Evidence(), set(self._compared.values())
        model = fresh_copy(self._model)
        tracer = Tracer(self._model) if Unwritten(network_of(model)).is_possible else None
        for block in self._blocks(self._content, stream, self._outputs):
            ours = as_tuple(model.run(*block))  # first, since only we stop an endless WHILE
            theirs = self._answers(block, self._outputs)
            masks = self._masks(tracer, block) if tracer else [None] * len(ours)
            every = zip(self._outputs, ours, theirs, masks, strict=True)
            columns = [column for column in every if column[0] in wanted]
            is_wrong = np.zeros(len(block[0]), bool)
            for place, our, their, mask in columns:
                wrong = differing(our, their, self._tolerance)
                report.measure(our, their, mask)
                if mask is not None:
                    wrong &= ~mask
                    report.ignored_values += int(mask.sum())
                is_wrong |= wrong.any(axis=tuple(range(1, wrong.ndim)))
                evidence.add(place.tensor, our, their, mask)
            if is_wrong.any() and report.first_output is None:
                row = int(is_wrong.argmax())
                found = (
                    Difference.find(
                        report.steps + row,
                        place,
                        our[row, ...],
                        their[row, ...],
                        None if mask is None else mask[row, ...],
                        self._tolerance,
                    )
                    for place, our, their, mask in columns
                )
                report.first = report.first_output = next(filter(None, found))
            report.steps += len(is_wrong)
            report.differing_steps += int(is_wrong.sum())

        if report.first_output is not None:
            try:
                self._locate(stream, report, report.first_output)
            except (ChildError, ValueError) as error:
                report.warnings.append(f"could not look at the inner tensors: {error}")
        evidence.judge(report)
        return report

    def _blocks(
        self, content: bytes, stream: Iterable[Block], outputs: Sequence[TensorPlace]
    ) -> Iterator[Block]:
        """Loads `content` in the child, and cuts the stream into its calls."""
        rows = min(rows_per_block([place.tensor for place in outputs]), self._most_rows)
        self._child.call(_load, self._peer, content, len(outputs))
        return rebatched(stream, rows)

    def _answers(self, block: Block, outputs: Sequence[TensorPlace]) -> Block:
        arrays = []
        for place, array in zip(outputs, self._child.call(_run, block), strict=True):
            if (array.dtype, array[0].size) != (place.tensor.dtype, place.tensor.size):
                found = f"{array.dtype}{list(array.shape[1:])}"
                raise ValueError(f"{peers.TITLES[self._peer]} gives {found} for {place}")
            arrays.append(array.reshape(len(array), *place.tensor.shape))
        return tuple(arrays)

    def _masks(self, tracer: Tracer, block: Block) -> Sequence[Array | None]:
        masks = [np.zeros((len(block[0]), *place.tensor.shape), bool) for place in self._outputs]
        for row, inputs in enumerate(each_step([block])):
            tracer.step(inputs)
            for place, mask in zip(self._outputs, masks, strict=True):
                mask[row] = tracer.masks.get(place.tensor, False)
        return masks

    def _locate(self, stream: Iterable[Block], report: Finding, symptom: Difference) -> None:
        """Looks inside by making tensors outputs, which keeps LiteRT's delegate at work.

        A runtime may compute otherwise when it has to keep a tensor, so a look counts only if the
        symptom stays the same. If it does not with all tensors exposed, they take turns.
        """
        is_faithful, first = self._look(stream, self._inner, symptom)
        if not is_faithful:
            looks = [self._look(stream, [place], symptom) for place in self._inner]
            found = [difference for is_faithful, difference in looks if is_faithful and difference]
            first = min(found, key=lambda d: (d.step, d.place.node or 0), default=None)
            report.warnings.append(
                f"{report.other} computes otherwise when all its tensors are read, so the first "
                "difference may lie in a node that it fuses with the one named"
            )
        report.first = first or symptom

    def _look(
        self, stream: Iterable[Block], inner: Sequence[TensorPlace], symptom: Difference
    ) -> tuple[bool, Difference | None]:
        """Tells whether the symptom is unchanged, and the first difference up to its step."""
        exposed = list(dict.fromkeys([*inner, *self._outputs]))
        content = with_outputs(self._content, [place.position for place in exposed])
        blocks = self._blocks(content, _head(stream, symptom.step + 1), exposed)
        rows = itertools.chain.from_iterable(
            zip(each_step([block]), each_step([self._answers(block, exposed)]), strict=True)
            for block in blocks
        )
        tracer, first = Tracer(self._model), None
        theirs: dict[TensorPlace, Array] = {}
        for step, (inputs, arrays) in enumerate(rows):
            theirs = dict(zip(exposed, arrays, strict=True))
            if first is None:
                tracer.step(inputs)
                first = compare_step(step, tracer, theirs, self._tolerance)
        again = theirs[symptom.place][symptom.index]
        return not differing(np.array(again), np.array(symptom.theirs)), first


def compare_step(
    step: int, tracer: Tracer, theirs: dict[TensorPlace, Array], tolerance: float
) -> Difference | None:
    """Returns the first difference, in the order of `theirs`."""
    for place, their in theirs.items():
        ours = tracer.value(place)
        if ours.tobytes() != their.tobytes() and (
            found := Difference.find(
                step, place, ours, their, tracer.masks.get(place.tensor), tolerance
            )
        ):
            return found
    return None


def _head(stream: Iterable[Block], steps: int) -> Iterator[Block]:
    for block in stream:
        yield tuple(array[:steps] for array in block)
        if (steps := steps - len(block[0])) <= 0:
            return
